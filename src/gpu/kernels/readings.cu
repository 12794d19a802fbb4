#include "gpu/kernels/device.cuh"
#include "specialisation.cuh"

namespace sonotile::core::gpu {

/// Each block makes one reading. Its threads add their parts in a fixed order.
extern "C" __global__ void __launch_bounds__(point_threads)
    make_readings(const __grid_constant__ Frame /*frame*/, const __grid_constant__ Work::Job job,
                  const __grid_constant__ Work::View view) {
  follow_previous_kernel();
  constexpr Work::Traits traits = slab_traits;
  auto* parts = reinterpret_cast<Work::Reading*>(shared_memory);
  const int thread = threadIdx.x;
  parts[thread] = Work::measure(traits, view, job, blockIdx.x, thread, point_threads);
  for (int half = point_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) Work::include(parts[thread], parts[thread + half]);
  }
  if (thread == 0) Work::readings(view)[blockIdx.x] = parts[0];
}

}  // namespace sonotile::core::gpu

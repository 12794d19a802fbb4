#include "gpu/kernels/device.cuh"
#include "specialisation.cuh"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(point_threads)
    work_on_points(const __grid_constant__ Frame frame, const __grid_constant__ Work::Job job,
                   const __grid_constant__ Work::View view) {
  follow_previous_kernel();
  const Index point = Index{blockIdx.x} * point_threads + threadIdx.x;
  if (point < Work::count(view, job)) Work::run(slab_traits, view, job, frame, point);
}

}  // namespace sonotile::core::gpu

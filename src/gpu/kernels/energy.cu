#include "gpu/kernels/device.cuh"
#include "specialisation.cuh"
#include "stages/energy_work.hpp"

namespace sonotile::core::gpu {

/// Each block makes one reading. Its threads add their parts in a fixed order.
extern "C" __global__ void __launch_bounds__(point_threads)
    measure_energy(const __grid_constant__ EnergyArguments args) {
  follow_previous_kernel();
  constexpr SlabTraits traits = slab_traits;
  auto* parts = reinterpret_cast<EnergyReading*>(shared_memory);
  const int thread = threadIdx.x;
  parts[thread] =
      energy_work::measure(traits, args.slab, args.stage, blockIdx.x, thread, point_threads);
  for (int half = point_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) energy_work::include(parts[thread], parts[thread + half]);
  }
  if (thread == 0) args.slab.energy_readings[blockIdx.x] = parts[0];
}

}  // namespace sonotile::core::gpu

#include "gpu/kernels/device.cuh"
#include "specialisation.cuh"
#include "stages/sample_work.hpp"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(point_threads)
    sample_sensors(const __grid_constant__ SampleArguments args) {
  follow_previous_kernel();
  const Index sensor = Index{blockIdx.x} * point_threads + threadIdx.x;
  if (sensor < args.slab.points_sampled_by(args.stage)) {
    sample_work::sample(slab_traits, args.slab, args.stage, args.frame, sensor);
  }
}

}  // namespace sonotile::core::gpu

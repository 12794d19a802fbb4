#include "gpu/kernels/device.cuh"
#include "stages/spread_work.hpp"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(point_threads)
    spread_signals(const __grid_constant__ SpreadArguments args) {
  follow_previous_kernel();
  const Index point = Index{blockIdx.x} * point_threads + threadIdx.x;
  if (point < args.source.spread.points) spread_work::spread(args.source, args.frame, point);
}

}  // namespace sonotile::core::gpu

#include "gpu/kernels/device.cuh"
#include "specialisation.cuh"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(point_threads)
    work_on_items(const __grid_constant__ Work job) {
  run_items(job);
}

}  // namespace sonotile::core::gpu

#include "gpu/kernels/device.cuh"
#include "stages/conversion_work.hpp"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(point_threads)
    convert_field(const __grid_constant__ Conversion conversion, long long* suspect) {
  atomicMin(suspect,
            conversion_work::convert(conversion, Index{blockIdx.x} * point_threads + threadIdx.x,
                                     conversion.count, Index{gridDim.x} * point_threads));
}

}  // namespace sonotile::core::gpu

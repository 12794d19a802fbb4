// Apart from fields.cu, since it is slow to compile and most runs never need it.

#include "engine/field_work.hpp"
#include "gpu/kernels/device.cuh"

namespace sonotile::core::gpu {

extern "C" __global__ void import_array(const __grid_constant__ Import job) { run_items(job); }

}  // namespace sonotile::core::gpu

#include "engine/field_work.hpp"
#include "gpu/kernels/device.cuh"

namespace sonotile::core::gpu {

extern "C" __global__ void gather_values(const __grid_constant__ Gather job) { run_items(job); }
extern "C" __global__ void search_rows(const __grid_constant__ RowSearch job) { run_items(job); }
extern "C" __global__ void pad_field(const __grid_constant__ Padding job) { run_items(job); }
extern "C" __global__ void split_segments(const __grid_constant__ Splitting job) { run_items(job); }
extern "C" __global__ void reorder_rows(const __grid_constant__ Reordering job) { run_items(job); }
extern "C" __global__ void compare_means(const __grid_constant__ Staggering job) { run_items(job); }

}  // namespace sonotile::core::gpu

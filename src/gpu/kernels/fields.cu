#include "gpu/kernels/device.cuh"
#include "stages/conversion_work.hpp"
#include "stages/field_work.hpp"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(point_threads)
    convert_field(const __grid_constant__ Conversion conversion, long long* suspect) {
  atomicMin(suspect,
            conversion_work::convert(conversion, Index{blockIdx.x} * point_threads + threadIdx.x,
                                     conversion.count, Index{gridDim.x} * point_threads));
}

template <typename Job>
SONOTILE_INLINE void run_items(const Job& job) {
  for (Index item = blockIdx.x; item < job.items(); item += gridDim.x) {
    job.run(item, static_cast<int>(threadIdx.x), point_threads);
  }
}

extern "C" __global__ void import_array(const __grid_constant__ Import job) { run_items(job); }
extern "C" __global__ void gather_values(const __grid_constant__ Gather job) { run_items(job); }
extern "C" __global__ void pad_field(const __grid_constant__ Padding job) { run_items(job); }
extern "C" __global__ void split_segments(const __grid_constant__ Splitting job) { run_items(job); }

}  // namespace sonotile::core::gpu

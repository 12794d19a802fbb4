// The middle of a plane stage: a model's work on rows, with its transforms along x.

#include "gpu/kernels/row_pair.cuh"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(block_threads, tiling::least_blocks)
    work_on_rows(const __grid_constant__ RowArguments args, const __grid_constant__ Work::Job job,
                 const __grid_constant__ Work::View view) {
  follow_previous_kernel();
  // The axes of the same rows are neighbouring blocks, so they share maps in the cache.
  constexpr unsigned axes = Work::by_axis ? slab_traits.dimensions : 1;
  const unsigned block = block_number(args.line);
  const RowPair rows(args, view, static_cast<int>(threadIdx.x),
                     args.first_row + static_cast<int>(block / axes) * 2 * tiling::lines,
                     args.end_row);
  if (!rows.exists()) return;
  Work::prefetch(rows, job, static_cast<int>(block % axes));
  Work::run(rows, job, static_cast<int>(block % axes));
}

}  // namespace sonotile::core::gpu

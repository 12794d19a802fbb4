// The transforms along y as a kernel of their own. A block takes neighbouring columns, of one
// plane or two.

#include "gpu/kernels/column_work.cuh"

namespace sonotile::core::gpu {

extern "C" __global__ void __launch_bounds__(block_threads, tiling::least_blocks)
    transform_columns(const __grid_constant__ ColumnArguments args) {
  follow_previous_kernel();
  const SideBySide at(args.line, args.jobs.count);
  if (at.column >= args.columns) return;
  using Own = Column<Line, tiling::lines, pitch>;
  const Own column{args.work, args.factors, at.member, Own::first_bin_of(at.column)};
  if constexpr (forward) {
    column.forward<tapered>(args.jobs.jobs[at.job], args.taper);
  } else {
    column.inverse<branches>(args.jobs.jobs[at.job]);
  }
}

}  // namespace sonotile::core::gpu

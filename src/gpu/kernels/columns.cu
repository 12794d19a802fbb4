// The transforms along y, in place. A block takes neighbouring columns, of one plane or two.

#include "gpu/kernels/block.cuh"

namespace sonotile::gpu {

SONOTILE_INLINE Index first_bin(Index column) {
  return column / pitch * Line::length * pitch + column % pitch;
}

SONOTILE_INLINE void transform_forward(const ColumnArguments& args, const SideBySide& at) {
  const int thread = at.member.thread;
  Bin* line = args.work[at.job.field] + first_bin(at.column);
  Registers<Line::Space> points;
  Registers<Line::Spectrum> bins;
  Line::Space::each(thread,
                    [&](const Slot& slot) { points[slot] = line[Index{slot.index} * pitch]; });
  Line::forward(at.member, points, bins);
  multiply(thread, bins, args.factors[at.job.factor]);
  Line::Spectrum::each(thread,
                       [&](const Slot& slot) { line[Index{slot.index} * pitch] = bins[slot]; });
}

SONOTILE_INLINE void transform_back(const ColumnArguments& args, const SideBySide& at, int target,
                                    Factor factor) {
  const int thread = at.member.thread;
  const Bin* in = args.work[at.job.field] + first_bin(at.column);
  Registers<Line::Spectrum> bins;
  Registers<Line::Space> points;
  Line::Spectrum::each(thread,
                       [&](const Slot& slot) { bins[slot] = in[Index{slot.index} * pitch]; });
  if (factor != Factor::none) multiply(thread, bins, args.factors[factor]);
  Line::inverse(at.member, bins, points);
  Bin* out = args.work[target] + first_bin(at.column);
  Line::Space::each(thread,
                    [&](const Slot& slot) { out[Index{slot.index} * pitch] = points[slot]; });
}

extern "C" __global__ void __launch_bounds__(block_threads, tiling::least_blocks)
    transform_columns(const __grid_constant__ ColumnArguments args) {
  follow_previous_kernel();
  const SideBySide at(args.line, args.jobs);
  if (at.column >= args.columns) return;
  if constexpr (forward) {
    transform_forward(args, at);
  } else {
    // The branch goes first, while the line is still there to be read again from the cache.
    if (branches && at.job.branch != no_field)
      transform_back(args, at, at.job.branch, at.job.factor);
    transform_back(args, at, at.job.field, Factor::none);
  }
}

}  // namespace sonotile::gpu

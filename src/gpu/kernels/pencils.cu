// A pencil stage: forward transform, multipliers and inverse transform, without leaving the chip.

#include "gpu/kernels/block.cuh"
#include "stages/pencil_work.hpp"

namespace sonotile::core::gpu {

SONOTILE_INLINE Bin& bin_at(const PencilArguments& args, int field, int position, Index column) {
  if constexpr (plane_bins > 0) {
    return args.work[field][position * plane_bins + column];
  } else {
    const auto* plane = reinterpret_cast<const unsigned long long*>(args.view.planes[field]);
    return reinterpret_cast<Bin*>(constant(plane + position))[column];
  }
}

/// The other positions are borrowed, and tapered.
SONOTILE_INLINE bool is_kept(const Slot& slot) {
  return !slot.below(kept_begin) && (kept_end == Line::length || slot.below(kept_end));
}

/// Only a line that is partly borrowed can have a twist, so other kernels do not look for one.
template <typename Apply>
SONOTILE_INLINE void with_twist(const PencilView& view, int thread, const Apply& apply) {
  if constexpr (kept_begin == 0 && kept_end < Line::length) {
    if (view.twist == nullptr) return;
    const Bin* twist = afresh(view.twist);
    Line::Space::each(thread, [&](const Slot& slot) { apply(slot, constant(twist + slot.index)); });
  }
}

/// Few blocks fit on a multiprocessor, and memory would idle while they compute. So each block
/// starts the loads of one that comes later.
SONOTILE_INLINE void prefetch_later_block(const PencilArguments& args, const SideBySide& at) {
  const Index distance = Index{tiling::lookahead / args.jobs.count} * tiling::lines;
  const Index column =
      at.column - threadIdx.x % tiling::lines + (args.line.backwards ? -distance : distance);
  if (column < 0 || column >= args.view.columns) return;
  for (int position = threadIdx.x; position < Line::length; position += block_threads) {
    prefetch_to_l2(&bin_at(args, at.job.field, position, column));
  }
}

extern "C" __global__ void __launch_bounds__(block_threads, tiling::least_blocks)
    transform_pencils(const __grid_constant__ PencilArguments args) {
  follow_previous_kernel();
  const SideBySide at(args.line, args.jobs);
  if (at.column >= args.view.columns) return;
  const LineJob& job = at.job;
  const int thread = at.member.thread;

  Registers<Line::Space> points;
  Registers<Line::Spectrum> bins;
  Line::Space::each(thread, [&](const Slot& slot) {
    points[slot] = bin_at(args, job.field, slot.index, at.column);
    if (!is_kept(slot)) points[slot] = scaled(points[slot], constant(args.view.taper + slot.index));
  });
  if constexpr (tiling::lookahead > 0) prefetch_later_block(args, at);
  with_twist(args.view, thread,
             [&](const Slot& slot, Bin twist) { points[slot] = points[slot] * twist; });
  const float across = constant(args.view.column_angles + at.column);
  Line::forward(at.member, points, bins);
  pencil_work::filter<Math>(job, Line::length, angle_halvings, [&](const auto& f) {
    Line::Spectrum::each(thread, [&](const Slot& slot) {
      f(bins[slot], across + constant(args.view.line_angles + slot.index));
    });
  });

  const auto finish = [&](Registers<Line::Spectrum>& spectrum, int field) {
    Line::inverse(at.member, spectrum, points);
    with_twist(args.view, thread, [&](const Slot& slot, Bin twist) {
      points[slot] = points[slot] * conjugate(twist);
    });
    // Otherwise the addresses of the loads are held until here, and some spill.
    Line::Space::each(thread_afresh() / tiling::lines, [&](const Slot& slot) {
      if (is_kept(slot)) bin_at(args, field, slot.index, at.column) = points[slot];
    });
  };
  if constexpr (!branches) {
    multiply(thread, bins, args.view.factors[job.factor]);
    finish(bins, job.field);
  } else {
    Registers<Line::Spectrum> factored = bins;
    multiply(thread, factored, args.view.factors[job.factor]);
    finish(factored, job.branch);
    finish(bins, job.field);
  }
}

}  // namespace sonotile::core::gpu

// A pencil stage. Its lines go through a model's work without leaving the chip.

#include "gpu/kernels/block.cuh"

namespace sonotile::core::gpu {

/// The GPU's `lines` of PencilWork in engine/work.hpp: a thread's part in one line.
class Pencil {
  using Transform = gpu::Line;

 public:
  using Math = gpu::Math;

  struct Line {
    SONOTILE_INLINE Line(const Pencil& /*lines*/, int /*number*/) {}

    Registers<Transform::Spectrum> bins;
  };

  SONOTILE_INLINE Pencil(const PencilArguments& args, const Work::View& view, const SideBySide& at)
      : slab(view), args_(args), view_(args.view), at_(at) {}

  static constexpr Work::Traits traits = slab_traits;
  const Work::View& slab;

  [[nodiscard]] static constexpr int length() { return Transform::length; }

  SONOTILE_INLINE void read(Line& to, int field) {
    Registers<Transform::Space> points;
    Transform::Space::each(at_.member.thread, [&](const Slot& slot) {
      points[slot] = bin_at(field, slot.index, at_.column);
      if (!is_kept(slot)) points[slot] = scaled(points[slot], constant(view_.taper + slot.index));
    });
    if constexpr (tiling::lookahead > 0) prefetch_later_block(field);
    with_twist([&](const Slot& slot, Bin twist) { points[slot] = points[slot] * twist; });
    // It has arrived by the time that a filter needs it.
    across_ = constant(view_.column_squares + at_.column);
    Transform::forward(at_.member, points, to.bins);
  }

  SONOTILE_INLINE void write(Line& from, int field) const {
    Registers<Transform::Space> points;
    Transform::inverse(at_.member, from.bins, points);
    with_twist(
        [&](const Slot& slot, Bin twist) { points[slot] = points[slot] * conjugate(twist); });
    // Otherwise the addresses of the loads are held until here, and some spill.
    Transform::Space::each(thread_afresh() / tiling::lines, [&](const Slot& slot) {
      if (is_kept(slot)) bin_at(field, slot.index, at_.column) = points[slot];
    });
  }

  template <typename F>
  SONOTILE_INLINE void filter(Line& line, const F& f) const {
    Transform::Spectrum::each(at_.member.thread, [&](const Slot& slot) {
      line.bins[slot] =
          scaled(line.bins[slot], f(across_ + constant(view_.line_squares + slot.index)));
    });
  }

  SONOTILE_INLINE void multiply(Line& to, const Line& from, Factor factor) const {
    to.bins = from.bins;
    gpu::multiply(at_.member.thread, to.bins, view_.factors[factor]);
  }

 private:
  [[nodiscard]] SONOTILE_INLINE Bin& bin_at(int field, int position, Index column) const {
    if constexpr (plane_bins > 0) {
      return slab.work[field][position * plane_bins + column];
    } else {
      const auto* plane = reinterpret_cast<const unsigned long long*>(view_.planes[field]);
      return reinterpret_cast<Bin*>(constant(plane + position))[column];
    }
  }

  /// The other positions are borrowed, and tapered.
  static SONOTILE_INLINE bool is_kept(const Slot& slot) {
    return !slot.below(kept_begin) && (kept_end == Transform::length || slot.below(kept_end));
  }

  /// Only a line that is partly borrowed can have a twist, so other kernels do not look for one.
  template <typename Apply>
  SONOTILE_INLINE void with_twist(const Apply& apply) const {
    if constexpr (kept_begin == 0 && kept_end < Transform::length) {
      if (view_.twist == nullptr) return;
      const Bin* twist = afresh(view_.twist);
      Transform::Space::each(at_.member.thread,
                             [&](const Slot& slot) { apply(slot, constant(twist + slot.index)); });
    }
  }

  /// Few blocks fit on a multiprocessor, and memory would idle while they compute. So each block
  /// starts the loads of one that comes later.
  SONOTILE_INLINE void prefetch_later_block(int field) const {
    const Index distance = Index{tiling::lookahead / args_.jobs} * tiling::lines;
    const Index column =
        at_.column - threadIdx.x % tiling::lines + (args_.line.backwards ? -distance : distance);
    if (column < 0 || column >= view_.columns) return;
    for (int position = threadIdx.x; position < Transform::length; position += block_threads) {
      prefetch_to_l2(&bin_at(field, position, column));
    }
  }

  const PencilArguments& args_;
  const PencilView& view_;
  const SideBySide& at_;
  /// The column's share of the squared wavenumber.
  float across_ = 0;
};

extern "C" __global__ void __launch_bounds__(block_threads, tiling::least_blocks)
    work_on_pencils(const __grid_constant__ PencilArguments args,
                    const __grid_constant__ Work::Job job,
                    const __grid_constant__ Work::View view) {
  follow_previous_kernel();
  const SideBySide at(args.line, args.jobs);
  if (at.column >= args.view.columns) return;
  Pencil lines(args, view, at);
  Work::run(lines, job, at.job);
}

}  // namespace sonotile::core::gpu

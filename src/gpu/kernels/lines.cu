// Pencils, or a model's own columns. The lines go through its work without leaving the chip.

#include "gpu/kernels/block.cuh"

namespace sonotile::core::gpu {

/// The GPU's `lines` of PencilWork and ColumnWork in engine/work.hpp: a thread's part in one line.
class Lines {
  using Transform = gpu::Line;

 public:
  using Math = gpu::Math;

  struct Point {
    const Lines& lines;
    Slot slot;
    /// In each_in_layer: among the points of both layers, and their number.
    int layer_slot = 0;
    int layer_points = 0;

    [[nodiscard]] SONOTILE_INLINE Bin load(int field) const { return in(field); }
    SONOTILE_INLINE void store(int field, Bin value) const { in(field) = value; }
    [[nodiscard]] SONOTILE_INLINE Bin load(Bin* array) const {
      return in(array, slot.index, length());
    }
    SONOTILE_INLINE void store(Bin* array, Bin value) const {
      in(array, slot.index, length()) = value;
    }
    [[nodiscard]] SONOTILE_INLINE Bin load_layer(Bin* array) const {
      return in(array, layer_slot, layer_points);
    }
    SONOTILE_INLINE void store_layer(Bin* array, Bin value) const {
      in(array, layer_slot, layer_points) = value;
    }
    [[nodiscard]] SONOTILE_INLINE float along(const float* table) const {
      return constant(table + slot.index);
    }

   private:
    SONOTILE_INLINE Bin& in(int field) const {
      return lines.bin_at(field, slot.index, lines.at_.column);
    }
    SONOTILE_INLINE Bin& in(Bin* array, int place, int count) const {
      return array[place_along_lines(lines.number(), 0, count) + place * line_group];
    }
  };

  struct Line {
    SONOTILE_INLINE Line(const Lines& /*lines*/, int /*number*/) {}

    SONOTILE_INLINE Bin& operator[](const Point& at) { return points[at.slot]; }

    Registers<Transform::Spectrum> bins;
    Registers<Transform::Space> points;
  };

  SONOTILE_INLINE Lines(const PencilArguments& args, const Work::View& view, const SideBySide& at)
      : slab(view), args_(args), view_(args.view), at_(at) {}

  static constexpr Work::Traits traits = slab_traits;
  const Work::View& slab;

  [[nodiscard]] static constexpr int length() { return Transform::length; }
  [[nodiscard]] SONOTILE_INLINE const FactorTables& factors() const { return view_.factors; }

  SONOTILE_INLINE void read(Line& to, int field) {
    Registers<Transform::Space> points;
    Transform::Space::each(at_.member.thread, [&](const Slot& slot) {
      points[slot] = bin_at<true>(field, slot.index, at_.column);
      if (!is_kept(slot)) points[slot] = scaled(points[slot], constant(view_.taper + slot.index));
    });
    if constexpr (tiling::lookahead > 0) prefetch_later_block(field);
    with_twist([&](const Slot& slot, Bin twist) { points[slot] = points[slot] * twist; });
    // It has arrived by the time that a filter needs it.
    if constexpr (!along_y) across_ = constant(view_.column_squares + at_.column);
    Transform::forward(at_.member, points, to.bins);
  }

  SONOTILE_INLINE void read_sum(Line& to, int first, int second) {
    each([&](const Point& at) { to[at] = at.load(first) + at.load(second); });
    if constexpr (tiling::lookahead > 0) {
      prefetch_later_block(first);
      prefetch_later_block(second);
    }
    if constexpr (!along_y) across_ = constant(view_.column_squares + at_.column);
    to_bins(to);
  }

  SONOTILE_INLINE void add(Line& to, Line& from) const {
    Transform::Spectrum::each(at_.member.thread, [&](const Slot& slot) {
      to.bins[slot] = to.bins[slot] + from.bins[slot];
    });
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

  SONOTILE_INLINE void multiply(Line& to, const Line& from, const Bin* table) const {
    to.bins = from.bins;
    gpu::multiply(at_.member.thread, to.bins, table);
  }

  SONOTILE_INLINE void to_points(Line& line) const {
    Transform::inverse(at_.member, line.bins, line.points);
  }
  SONOTILE_INLINE void to_bins(Line& line) const {
    Transform::forward(at_.member, line.points, line.bins);
  }

  /// The neighbours come through the exchange, so the field may then be overwritten.
  SONOTILE_INLINE void blend(Line& to, int field, float side) const {
    each([&](const Point& at) { to[at] = at.load(field); });
    at_.member.meet();
    each([&](const Point& at) { at_.member[at.slot.index] = to[at]; });
    at_.member.meet();
    each([&](const Point& at) {
      const Slot& slot = at.slot;
      const Bin beside = at_.member[slot.below(1) ? length() - 1 : slot.index - 1] +
                         at_.member[slot.below(length() - 1) ? slot.index + 1 : 0];
      to[at] = scaled(to[at], 1 - 2 * side) + scaled(beside, side);
    });
  }

  /// The thread's index is read anew, or addresses would be held from one loop to the next.
  template <typename F>
  SONOTILE_INLINE void each(const F& f) const {
    Transform::Space::each(thread_afresh() / tiling::lines,
                           [&](const Slot& slot) { f(Point{*this, slot}); });
  }

  template <typename F>
  SONOTILE_INLINE void each_in_layer(int size, const F& f) const {
    each([&](const Point& at) {
      const bool low = at.slot.below(size);
      if (!low && at.slot.below(length() - size)) return;
      f(Point{*this, at.slot, at.slot.index - (low ? 0 : length() - 2 * size), 2 * size});
    });
  }

  /// Loads that follow a transform would otherwise start only once it is over.
  SONOTILE_INLINE void prefetch(const Bin* array) const {
    const Bin* first = array + place_along_lines(number(), 0, length());
    for (int position = threadIdx.x; position < length(); position += block_threads) {
      prefetch_to_l2(first + position * line_group);
    }
  }

 private:
  static constexpr bool along_y = Work::kind == KernelKind::columns;

  /// Among the slab's lines.
  [[nodiscard]] SONOTILE_INLINE Index number() const { return view_.first_line + at_.column; }

  template <bool Source = false>
  [[nodiscard]] SONOTILE_INLINE Bin& bin_at(int field, int position, Index column) const {
    if constexpr (along_y) {
      // NVRTC also looks at this for pencils, whose traits may have no pitch.
      const Index plane = column / (along_y ? traits.pitch : 1);
      return slab.work[field][column + (plane * (length() - 1) + position) * traits.pitch];
    } else if constexpr (plane_bins > 0) {
      return slab.work[field][position * plane_bins + column];
    } else {
      const auto* plane = reinterpret_cast<const unsigned long long*>(Source ? view_.sources[field]
                                                                             : view_.planes[field]);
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
    work_on_lines(const __grid_constant__ PencilArguments args,
                  const __grid_constant__ Work::Job job, const __grid_constant__ Work::View view) {
  follow_previous_kernel();
  const SideBySide at(args.line, args.jobs);
  if (at.column >= args.view.columns) return;
  Lines lines(args, view, at);
  Work::run(lines, job, at.job);
}

}  // namespace sonotile::core::gpu

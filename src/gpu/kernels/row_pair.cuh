#pragma once

#include "gpu/kernels/block.cuh"
#include "gpu/kernels/point_pair.cuh"

// The GPU's `rows` of RowWork in engine/work.hpp: two consecutive rows, which travel as the real
// and imaginary parts of one line and stay in their threads' registers.

namespace sonotile::core::gpu {

struct Tile : Registers<Line::Space, Pair> {
  using Registers::operator[];
  SONOTILE_INLINE Pair& operator[](const PointPair& at) { return (*this)[at.slot]; }
};

class RowPair {
 public:
  /// Rows from `end_row` on are not the block's.
  SONOTILE_INLINE RowPair(const RowArguments& args, const Work::View& view, int thread,
                          int first_row_of_block, int end_row)
      : slab(view),
        frame(args.frame),
        block_row_(first_row_of_block),
        exists_(line_of(thread) < tiling::lines && block_row_ + 2 * line_of(thread) < end_row),
        place_(place_of(view, block_row_ + (idle() ? 0 : 2 * line_of(thread)))),
        member_{thread - line_of(thread) * Line::threads,
                block_exchange(args.line) + line_of(thread) * tiling::exchange_bins,
                args.line.tables} {}

  using Math = gpu::Math;
  static constexpr Work::Traits traits = slab_traits;
  static constexpr bool fixed_traits = true;
  static constexpr bool has_spare_registers() { return true; }
  const Work::View& slab;
  const Frame& frame;

  [[nodiscard]] SONOTILE_INLINE bool exists() const { return exists_; }
  [[nodiscard]] static SONOTILE_INLINE Tile tile(int /*number*/) { return {}; }

  SONOTILE_INLINE void inverse(Tile& tile, int field, Factor factor) const {
    Bins bins = read<1>(field);
    apply(factor, bins);
    inverse(tile, bins);
  }
  SONOTILE_INLINE void inverse_of_sum(Tile& tile) const {
    Bins bins = read<traits.dimensions>(0);
    inverse(tile, bins);
  }

  /// All turns share one copy of the transform, which compiles sooner. Whole stages are for large
  /// grids, where that counts for less.
  template <typename Wanted, typename F>
  SONOTILE_INLINE void inverse_each_and_sum(Tile& tile, const Wanted& wanted, const F& f) const
    requires(!tiling::whole_stage)
  {
    constexpr int axes = traits.dimensions;
#pragma unroll 1
    for (int turn = 0;; ++turn) {
      if (turn < axes && !wanted(turn)) continue;
      member_.thread = afresh(member_.thread);
      Bins bins = read<1>(turn < axes ? turn : 0);
#pragma unroll 1
      for (int field = 1; turn == axes && field < axes; ++field) {
        Bins more = read<1>(field);
        Line::Spectrum::each(member_.thread,
                             [&](const Slot& slot) { bins[slot] = bins[slot] + more[slot]; });
      }
      inverse(tile, bins);
      if (turn == axes) return;
      if (turn == 0) {
        f(FixedAxis<0>{});
      } else if constexpr (axes == 2) {
        f(FixedAxis<1>{});
      } else {
        f(turn);
      }
    }
  }

  SONOTILE_INLINE bool forward(Tile& tile, int field, Factor factor) const {
    const int thread = member_.thread;
    Registers<Line::Space> points;
    Registers<Line::Spectrum> bins;
    Line::Space::each(thread, [&](const Slot& slot) {
      points[slot] = {tile[slot].first, place_.has_second ? tile[slot].second : 0.0F};
    });
    Line::forward(member_, points, bins);
    // A value that is not finite spoils its row's sum.
    const bool finite = thread != 0 || (bins.values[0][0].re + bins.values[0][0].im) * 0.0F == 0;
    apply(factor, bins);

    member_.meet();
    Line::Spectrum::each(thread, [&](const Slot& slot) {
      if (!slot.below(ceil_div(row_length, 2))) member_[row_length - slot.index] = bins[slot];
    });
    member_.meet();
    if (idle()) return true;
    Bin* out = spectrum(field);
    Line::Spectrum::each(thread, [&](const Slot& slot) {
      if (!slot.below(row_length / 2 + 1)) return;
      const bool own_mirror = slot.least == 0 && slot.index == 0;
      const auto rows = separate(bins[slot], own_mirror ? bins[slot] : member_[slot.index]);
      out[slot.index] = rows.first;
      if (place_.has_second) out[place_.bins_to_second() + slot.index] = rows.second;
    });
    return finite;
  }

  /// One copy of the transform compiles sooner than two, and a first run waits for that.
  SONOTILE_INLINE void forward_both(Tile& first, Tile& second) const {
#pragma unroll 1
    for (int field = 0; field < 2; ++field) {
      forward(first, field, Factor::none);
      first = second;
    }
  }

  SONOTILE_INLINE void convolve(Tile& tile, const Bin* table) const {
    const int thread = member_.thread;
    Registers<Line::Space> points;
    Registers<Line::Spectrum> bins;
    Line::Space::each(thread, [&](const Slot& slot) {
      points[slot] = {tile[slot].first, place_.has_second ? tile[slot].second : 0.0F};
    });
    Line::forward(member_, points, bins);
    multiply(thread, bins, table);
    Line::inverse(member_, bins, points);
    Line::Space::each(thread,
                      [&](const Slot& slot) { tile[slot] = {points[slot].re, points[slot].im}; });
  }

  SONOTILE_INLINE void blend(Tile& tile, float side) const {
    member_.meet();
    Line::Space::each(member_.thread, [&](const Slot& slot) {
      member_[slot.index] = {tile[slot].first, tile[slot].second};
    });
    member_.meet();
    Line::Space::each(member_.thread, [&](const Slot& slot) {
      const Bin beside = member_[slot.below(1) ? row_length - 1 : slot.index - 1] +
                         member_[slot.below(row_length - 1) ? slot.index + 1 : 0];
      tile[slot] = tile[slot] * (1 - 2 * side) + Pair{beside.re, beside.im} * side;
    });
  }

  template <typename F>
  SONOTILE_INLINE void each(const F& f) const {
    if (idle()) return;
    Line::Space::each(member_.thread, [&](const Slot& slot) { f(point_at(slot)); });
  }

  /// x has code of its own, most of which falls away; y and z share theirs.
  template <typename F>
  SONOTILE_INLINE void each_axis(const F& f) const {
    f(FixedAxis<0>{});
    if constexpr (traits.dimensions == 2) {
      f(FixedAxis<1>{});
    } else {
#pragma unroll 1
      for (int axis = 1; axis < 3; ++axis) f(axis);
    }
  }

  /// The answer is the same for all threads that meet at a transform's barriers.
  [[nodiscard]] SONOTILE_INLINE bool touches_layer(int axis, const float* array) const {
    if (axis == 0) return traits.row_ends.stored > 0;
    const int first = place_.layer_row(axis, 0);
    const int second = place_.layer_row(axis, 1);
    const bool touches = first >= 0 || second >= 0;
    if (touches) {
      const float* run = array + Index{first < 0 ? second : first} * row_length;
      prefetch_run<2 * row_length>(run, first < 0 || second < 0 ? row_length : 2 * row_length);
    }
    return within_warp && Line::threads == 32 ? touches : __syncthreads_or(touches) != 0;
  }

  template <typename F>
  SONOTILE_INLINE void each_in_layer(auto axis, float* array, const F& f) const {
    if (idle()) return;
    const LayerRows rows = place_.layer_rows(axis, array);
    Line::Space::each(member_.thread, [&](const Slot& slot) {
      if (is_in_layer(axis, slot)) f(point_at(slot, rows));
    });
  }

  template <typename F>
  SONOTILE_INLINE bool each_point_of(const PointRows& points, const F& f) const {
    const auto entries_before = [&](int row) {
      return constant(points.row_start + (row < slab.rows ? row : slab.rows));
    };
    if (entries_before(block_row_) == entries_before(block_row_ + 2 * tiling::lines)) return false;
    __syncthreads();
    const Index second = entries_before(place_.row + 1);
    const Index end = idle() ? 0 : entries_before(place_.row + 2);
#pragma unroll 1
    for (Index entry = entries_before(place_.row) + member_.thread; entry < end;
         entry += Line::threads) {
      f(place_.row + (entry < second ? 0 : 1), constant(points.x + entry), entry);
    }
    __syncthreads();
    return true;
  }

  SONOTILE_INLINE void keep(Tile& tile, int field, KeptRows which) const {
    if (!idle() && place_.is_kept(which))
      each([&](const PointPair& at) { at.store_real(field, tile[at]); });
  }

  // Loads that follow a transform would otherwise start only once it is over.

  SONOTILE_INLINE void prefetch(const float* field) const {
    prefetch_rows<row_length>(field + place_.start());
  }
  SONOTILE_INLINE void prefetch_for_means(int axis, const float* field, const float* face) const {
    const auto [own, next] = place_.neighbours(axis, 0, field, face);
    prefetch_run<2 * row_length>(axis == 2 ? next : own,
                                 place_.has_second ? 2 * row_length : row_length);
    if (axis == 0) prefetch_entry(face);
  }
  template <typename Coefficient>
  SONOTILE_INLINE void prefetch_map(Coefficient which, int axis = 0) const {
    prefetch_mapped(slab.maps[ordinal(which) + axis], traits.maps[ordinal(which)], slab.segments);
  }
  SONOTILE_INLINE void prefetch_mapped(const Map& map, MapKind kind,
                                       const unsigned char* segments) const {
    if (kind == MapKind::field) prefetch(map.values);
    if (kind == MapKind::segmented) prefetch_rows<row_length>(segments + place_.start());
  }
  SONOTILE_INLINE void prefetch_real(int field) const {
    prefetch_rows<traits.pitch>(spectrum(field));
  }
  SONOTILE_INLINE void prefetch_spectrum(int field) const {
    // In a whole stage the spectra are in the L2 cache already.
    if (!tiling::whole_stage) prefetch_rows<traits.pitch>(spectrum(field));
  }

  // These are small, but each would cost a trip to memory in the middle of the work.

  SONOTILE_INLINE void prefetch_layers(float* const (&arrays)[3]) const {
    if (idle()) return;
    constexpr int stored = traits.row_ends.stored;
    prefetch_rows<stored>(arrays[0] + Index{place_.row} * stored);
    for (int axis = 1; axis < traits.dimensions; ++axis) prefetch_entry(slab.layer_rows[axis]);
  }
  SONOTILE_INLINE void prefetch_sensor_rows() const {
    if (!idle()) prefetch_entry(slab.sensor_rows);
  }

  SONOTILE_INLINE void report_divergence() const {
    atomicMin(frame.first_bad_step, static_cast<long long>(frame.step));
  }

 private:
  using Bins = Registers<Line::Spectrum>;

  /// Only where threads stay to the end: __syncwarp waits for all lanes that it names.
  static constexpr bool within_warp =
      tiling::whole_stage && block_threads % 32 == 0 && 32 % Line::threads == 0;

  static SONOTILE_INLINE int line_of(unsigned thread) { return thread / Line::threads; }

  /// Threads that have no rows but cannot leave go through the transforms, for the barriers' sake.
  [[nodiscard]] SONOTILE_INLINE bool idle() const { return tiling::idle_threads && !exists_; }

  static SONOTILE_INLINE RowPlace place_of(const Work::View& view, int row) {
    return {view, row, !traits.odd_rows || row + 1 < view.rows};
  }

  [[nodiscard]] SONOTILE_INLINE PointPair point_at(const Slot& slot,
                                                   const LayerRows& layer = {}) const {
    return {place_, slot, traits.order.place(slot.index), layer};
  }

  [[nodiscard]] SONOTILE_INLINE Bin* spectrum(int field) const {
    return place_.in_work_field(field);
  }

  template <int Length, typename T>
  SONOTILE_INLINE void prefetch_rows(const T* first) const {
    prefetch_run<2 * Length>(first, place_.has_second ? 2 * Length : Length);
  }

  template <int Most, typename T>
  SONOTILE_INLINE void prefetch_run(const T* first, int count) const {
    constexpr int step = 128 / sizeof(T);
    for (int i = 0; i < Most; i += step * Line::threads) {
      if (i + step * member_.thread < count) prefetch_to_l2(first + i + step * member_.thread);
    }
  }

  template <typename T>
  SONOTILE_INLINE void prefetch_entry(const T* table) const {
    if (member_.thread == 0 && table != nullptr) prefetch_to_l2(table + place_.row);
  }

  SONOTILE_INLINE void apply(Factor factor, Bins& bins) const {
    if (factor != Factor::none) multiply(member_.thread, bins, slab.factors[0][factor]);
  }

  /// The sum of some work fields.
  template <int Fields>
  [[nodiscard]] SONOTILE_INLINE Bins read(int first_field) const {
    Bins bins;
    Line::Spectrum::each(member_.thread, [&](const Slot& slot) {
      const bool stored = slot.below(row_length / 2 + 1);
      const auto read = [&](int field) {
        const Bin* bin = spectrum(field) + (stored ? slot.index : row_length - slot.index);
        return fft::RowBins<float>{bin[0],
                                   place_.has_second ? bin[place_.bins_to_second()] : Bin{0, 0}};
      };
      fft::RowBins<float> rows = read(first_field);
#pragma unroll
      for (int field = 1; field < Fields; ++field) {
        const fft::RowBins<float> more = read(first_field + field);
        rows = {rows.first + more.first, rows.second + more.second};
      }
      bins[slot] = stored ? combine(rows) : combine_mirror(rows);
    });
    return bins;
  }

  SONOTILE_INLINE void inverse(Tile& tile, Bins& bins) const {
    Registers<Line::Space> points;
    Line::inverse(member_, bins, points);
    Line::Space::each(member_.thread,
                      [&](const Slot& slot) { tile[slot] = {points[slot].re, points[slot].im}; });
  }

  int block_row_;
  bool exists_;
  RowPlace place_;
  mutable Member<1, within_warp> member_;
};

}  // namespace sonotile::core::gpu

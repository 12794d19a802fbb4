#pragma once

#include "gpu/kernels/block.cuh"

// The GPU's `rows` of RowWork in engine/work.hpp: two consecutive rows, which travel as the real
// and imaginary parts of one line and stay in their threads' registers.

namespace sonotile::core::gpu {

/// A value for each of the two rows.
struct Pair {
  float first;
  float second;

  Pair() = default;
  SONOTILE_INLINE Pair(float a, float b) : first(a), second(b) {}
  SONOTILE_INLINE Pair(float both) : first(both), second(both) {}
};

SONOTILE_INLINE Pair operator+(Pair a, Pair b) { return {a.first + b.first, a.second + b.second}; }
SONOTILE_INLINE Pair operator-(Pair a, Pair b) { return {a.first - b.first, a.second - b.second}; }
SONOTILE_INLINE Pair operator*(Pair a, Pair b) { return {a.first * b.first, a.second * b.second}; }
SONOTILE_INLINE Pair operator/(Pair a, Pair b) {
  return {__fdividef(a.first, b.first), __fdividef(a.second, b.second)};
}

inline constexpr int row_length = Line::length;

/// Where the two rows are.
struct RowPlace {
  const Work::View& slab;
  int row;
  /// Only the last pair of an odd number of rows has none.
  bool has_second;

  [[nodiscard]] SONOTILE_INLINE Index start() const { return Index{row} * row_length; }
  [[nodiscard]] SONOTILE_INLINE int layer_row(int axis, int which) const {
    return which == 0 || has_second ? constant(slab.layer_rows[axis] + row + which) : -1;
  }
};

/// A point of each row.
struct PointPair {
  const RowPlace& place;
  Slot slot;
  /// In each_in_layer: its axis, and the two rows' starts in its array, or null outside the layers.
  int layer_axis = 0;
  float* layer[2] = {};

  [[nodiscard]] SONOTILE_INLINE Index point() const { return place.start() + slot.index; }
  [[nodiscard]] static SONOTILE_INLINE Pair zero() { return 0.0F; }

  /// A missing second row borrows the first one's values, which keeps them finite.
  template <typename Read>
  [[nodiscard]] SONOTILE_INLINE Pair both(const Read& read) const {
    return {read(point()), read(place.has_second ? point() + row_length : point())};
  }

  [[nodiscard]] SONOTILE_INLINE Pair load(const float* field) const {
    return both([&](Index i) { return field[i]; });
  }
  SONOTILE_INLINE void store(float* field, Pair values) const {
    put<tiling::whole_stage>(field + point(), values.first);
    if (place.has_second) put<tiling::whole_stage>(field + point() + row_length, values.second);
  }
  [[nodiscard]] SONOTILE_INLINE float* real(int field) const {
    return reinterpret_cast<float*>(place.slab.work[field] + Index{place.row} * slab_traits.pitch) +
           slot.index;
  }
  [[nodiscard]] SONOTILE_INLINE Pair load_real(int field) const {
    return {real(field)[0], real(field)[place.has_second ? 2 * slab_traits.pitch : 0]};
  }
  /// The sum of the two neighbours along y, in 3D. The plane's edges join.
  [[nodiscard]] SONOTILE_INLINE Pair load_real_beside(int field) const {
    const auto beside = [&](int second) {
      constexpr int last = slab_traits.points[1] - 1;
      constexpr Index stride = Index{2} * slab_traits.pitch;
      const int y =
          static_cast<int>(static_cast<unsigned>(place.row + second) % slab_traits.points[1]);
      const float* own = real(field) + second * stride;
      return own[(y == 0 ? last : -1) * stride] + own[(y == last ? -last : 1) * stride];
    };
    return {beside(0), beside(place.has_second ? 1 : 0)};
  }
  SONOTILE_INLINE void store_real(int field, Pair values) const {
    real(field)[0] = values.first;
    if (place.has_second) real(field)[2 * slab_traits.pitch] = values.second;
  }
  /// Extremes seldom change, and what is not written need not go back to memory.
  SONOTILE_INLINE void store_changes(float* field, Pair old, Pair values) const {
    if (values.first != old.first) field[point()] = values.first;
    if (place.has_second && values.second != old.second)
      field[point() + row_length] = values.second;
  }
  template <typename F, typename... Values>
  [[nodiscard]] static SONOTILE_INLINE Pair apply(const F& f, Values... values) {
    return {f(values.first...), f(values.second...)};
  }
  [[nodiscard]] static SONOTILE_INLINE Pair larger(Pair a, Pair b) {
    return {fmaxf(a.first, b.first), fmaxf(a.second, b.second)};
  }
  [[nodiscard]] static SONOTILE_INLINE Pair smaller(Pair a, Pair b) {
    return {fminf(a.first, b.first), fminf(a.second, b.second)};
  }

  [[nodiscard]] SONOTILE_INLINE int layer_slot() const {
    return layer_axis == 0 ? slab_traits.row_ends.slot(slot.index) : slot.index;
  }
  [[nodiscard]] SONOTILE_INLINE Pair load_layer() const {
    const int i = layer_slot();
    return {layer[0] ? layer[0][i] : 0.0F, layer[1] ? layer[1][i] : 0.0F};
  }
  SONOTILE_INLINE void store_layer(Pair values) const {
    if (layer[0]) layer[0][layer_slot()] = values.first;
    if (layer[1]) layer[1][layer_slot()] = values.second;
  }

  /// The maps from `which` on, one for each axis, must be of one kind.
  template <typename Coefficient>
  [[nodiscard]] SONOTILE_INLINE Pair coefficient(Coefficient which, int axis = 0) const {
    const Map& map = place.slab.maps[ordinal(which) + axis];
    const MapKind kind = slab_traits.maps[ordinal(which)];
    if (kind == MapKind::uniform) return map.uniform;
    return both([&](Index i) {
      return constant(map.values +
                      (kind == MapKind::field ? i : constant(place.slab.segments + i)));
    });
  }

  /// Without a branch on the axis, which would make each point's loads wait for the last one's.
  [[nodiscard]] SONOTILE_INLINE Pair along(int axis, const float* table) const {
    const unsigned row = place.slab.first_row + place.row;
    const auto across = [&](unsigned r) {
      const unsigned z = r / slab_traits.points[1];
      return (axis == 1) * (r - z * slab_traits.points[1]) + (axis == 2) * z;
    };
    const float first = constant(table + across(row) + (axis == 0) * slot.index);
    const float second = constant(table + across(row + place.has_second));
    return {first, axis == 0 ? first : second};
  }
};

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
  const Work::View& slab;
  const Frame& frame;

  [[nodiscard]] SONOTILE_INLINE bool exists() const { return exists_; }
  [[nodiscard]] static SONOTILE_INLINE Tile tile(int /*number*/) { return {}; }

  SONOTILE_INLINE void inverse(Tile& tile, int field, Factor factor) const {
    inverse<1>(tile, field, factor);
  }
  SONOTILE_INLINE void inverse_of_sum(Tile& tile) const {
    inverse<traits.dimensions>(tile, 0, Factor::none);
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
    multiply(thread, bins, slab.factors[0][factor]);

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
      if (place_.has_second) out[traits.pitch + slot.index] = rows.second;
    });
    return finite;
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
    Line::Space::each(member_.thread, [&](const Slot& slot) { f(PointPair{place_, slot}); });
  }

  /// x has code of its own, most of which falls away; y and z share theirs.
  template <typename F>
  SONOTILE_INLINE void each_axis(const F& f) const {
    f(0);
#pragma unroll 1
    for (int axis = 1; axis < traits.dimensions; ++axis) f(axis);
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
  SONOTILE_INLINE void each_in_layer(int axis, float* array, const F& f) const {
    if (idle()) return;
    constexpr RowEnds ends = traits.row_ends;
    const auto start = [&](int which) -> float* {
      if (axis == 0) {
        return which == 0 || place_.has_second ? array + Index{place_.row + which} * ends.stored
                                               : nullptr;
      }
      const Index row = place_.layer_row(axis, which);
      return row < 0 ? nullptr : array + row * row_length;
    };
    float* const first = start(0);
    float* const second = start(1);
    Line::Space::each(member_.thread, [&](const Slot& slot) {
      if (axis != 0 || slot.below(ends.low_end) || !slot.below(ends.high_begin)) {
        f(PointPair{place_, slot, axis, {first, second}});
      }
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
    if (which == KeptRows::none || idle()) return;
    if (which == KeptRows::sensors) {
      const unsigned char* has_sensor = slab.sensor_rows + place_.row;
      if ((constant(has_sensor) | constant(has_sensor + place_.has_second)) == 0) return;
    }
    auto* row = reinterpret_cast<float*>(spectrum(field));
    Line::Space::each(member_.thread, [&](const Slot& slot) {
      row[slot.index] = tile[slot].first;
      if (place_.has_second) row[2 * traits.pitch + slot.index] = tile[slot].second;
    });
  }

  // Loads that follow a transform would otherwise start only once it is over.

  SONOTILE_INLINE void prefetch(const float* field) const {
    prefetch_rows<row_length>(field + place_.start());
  }
  template <typename Coefficient>
  SONOTILE_INLINE void prefetch_map(Coefficient which, int axis = 0) const {
    const MapKind kind = traits.maps[ordinal(which)];
    if (kind == MapKind::field) prefetch(slab.maps[ordinal(which) + axis].values);
    if (kind == MapKind::segmented) prefetch_rows<row_length>(slab.segments + place_.start());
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
  /// Only where threads stay to the end: __syncwarp waits for all lanes that it names.
  static constexpr bool within_warp =
      tiling::whole_stage && block_threads % 32 == 0 && 32 % Line::threads == 0;

  static SONOTILE_INLINE int line_of(unsigned thread) { return thread / Line::threads; }

  /// Threads that have no rows but cannot leave go through the transforms, for the barriers' sake.
  [[nodiscard]] SONOTILE_INLINE bool idle() const { return tiling::idle_threads && !exists_; }

  static SONOTILE_INLINE RowPlace place_of(const Work::View& view, int row) {
    return {view, row, !traits.odd_rows || row + 1 < view.rows};
  }

  [[nodiscard]] SONOTILE_INLINE Bin* spectrum(int field) const {
    return slab.work[field] + Index{place_.row} * traits.pitch;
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

  template <int Fields>
  SONOTILE_INLINE void inverse(Tile& tile, int first_field, Factor factor) const {
    const int thread = member_.thread;
    Registers<Line::Spectrum> bins;
    Registers<Line::Space> points;
    Line::Spectrum::each(thread, [&](const Slot& slot) {
      const bool stored = slot.below(row_length / 2 + 1);
      const auto read = [&](int field) {
        const Bin* bin = spectrum(field) + (stored ? slot.index : row_length - slot.index);
        return fft::RowBins<float>{bin[0], place_.has_second ? bin[traits.pitch] : Bin{0, 0}};
      };
      fft::RowBins<float> rows = read(first_field);
#pragma unroll
      for (int field = 1; field < Fields; ++field) {
        const fft::RowBins<float> more = read(first_field + field);
        rows = {rows.first + more.first, rows.second + more.second};
      }
      bins[slot] = stored ? combine(rows) : combine_mirror(rows);
    });
    multiply(thread, bins, slab.factors[0][factor]);
    Line::inverse(member_, bins, points);
    Line::Space::each(thread,
                      [&](const Slot& slot) { tile[slot] = {points[slot].re, points[slot].im}; });
  }

  int block_row_;
  bool exists_;
  RowPlace place_;
  Member<1, within_warp> member_;
};

}  // namespace sonotile::core::gpu

#pragma once

#include "cpu/kernels/line_fft.hpp"

// The CPU's `Rows` of stages/row_work.hpp. The transforms have a pair of rows in each lane, and
// the physics has consecutive points in the lanes, so a transposition lies between them.

namespace sonotile::cpu::SONOTILE_ISA {

/// Consecutive points of a row: `lanes` of them if Whole, otherwise `count`.
template <bool Whole>
struct Points {
  const SlabTraits& traits;
  const SlabView& slab;
  int row;
  int x;
  int count;
  Index point;
  /// In a tile.
  Index place;
  int y;
  int z;

  [[nodiscard]] SONOTILE_INLINE Floats read(const float* first) const {
    return Whole ? SONOTILE_ISA::load(first) : SONOTILE_ISA::load(first, count);
  }
  SONOTILE_INLINE void write(float* first, Floats values) const {
    Whole ? SONOTILE_ISA::store(first, values) : SONOTILE_ISA::store(first, values, count);
  }

  [[nodiscard]] static SONOTILE_INLINE Floats zero() { return Floats{}; }
  [[nodiscard]] SONOTILE_INLINE Floats load(const float* field) const {
    return read(field + point);
  }
  SONOTILE_INLINE void store(float* field, Floats values) const { write(field + point, values); }
  SONOTILE_INLINE void store_changes(float* field, Floats /*old*/, Floats values) const {
    store(field, values);
  }
  [[nodiscard]] static SONOTILE_INLINE Floats larger(Floats a, Floats b) { return a > b ? a : b; }
  [[nodiscard]] static SONOTILE_INLINE Floats smaller(Floats a, Floats b) { return a < b ? a : b; }

  [[nodiscard]] SONOTILE_INLINE float* split(int axis) const {
    const AxisView& view = slab.axes[axis];
    const RowEnds& ends = traits.row_ends;
    return view.split_density + (axis == 0 ? Index{row} * ends.stored + ends.slot(x)
                                           : Index{view.layer_rows[row]} * traits.points[0] + x);
  }
  [[nodiscard]] SONOTILE_INLINE Floats load_split(int axis) const { return read(split(axis)); }
  SONOTILE_INLINE void store_split(int axis, Floats values) const { write(split(axis), values); }

  [[nodiscard]] SONOTILE_INLINE Floats coefficient(Coefficient which, int axis = 0) const {
    const Map& map = slab.maps[ordinal(which) + axis];
    const MapKind kind = traits.maps[ordinal(which)];
    if (kind == MapKind::uniform) return broadcast(map.uniform);
    if (kind == MapKind::field) return load(map.values);
    return look_up(map.values, slab.segments + point, Whole ? lanes : count);
  }

  [[nodiscard]] SONOTILE_INLINE Floats along(int axis, const float* table) const {
    return axis == 0 ? read(table + x) : broadcast(table[axis == 1 ? y : z]);
  }
};

struct Tile {
  Floats* values;

  template <bool Whole>
  SONOTILE_INLINE Floats& operator[](const Points<Whole>& at) const {
    return values[at.place];
  }
};

class Rows {
 public:
  static constexpr int most = 2 * lanes;

  static Index scratch_bins(const Context& context) {
    const Index vectors = vectors_in_row(context.traits);
    return (tiles + 1) * vectors * lanes + lanes + LineTransform::scratch_bins(context.x);
  }

  Rows(const Context& context, const Frame& step, int first, int count, Bins* scratch)
      : traits(context.traits),
        slab(context.slab),
        frame(step),
        first_(first),
        count_(count),
        length_(traits.points[0]),
        vectors_(vectors_in_row(traits)),
        tiles_(&scratch->re),
        line_(scratch + tiles * vectors_ * lanes),
        transform_(context.x, line_ + (vectors_ + 1) * lanes) {}

  const SlabTraits& traits;
  const SlabView& slab;
  const Frame& frame;

  [[nodiscard]] Tile tile(int number) const { return {tiles_ + number * vectors_ * most}; }

  void inverse(Tile tile, int field, Factor factor) const { inverse(tile, field, 1, factor); }
  void inverse_of_sum(Tile tile) const { inverse(tile, 0, traits.dimensions, Factor::none); }

  bool forward(Tile tile, int field, Factor factor) const {
    for (Index i = count_ * vectors_; i < most * vectors_; ++i) tile.values[i] = Floats{};
    for (Index v = 0; v < vectors_; ++v) {
      transposed([&](int pair) { return tile.values[vectors_ * 2 * pair + v]; },
                 [&](int x, Floats values) { line_[v * lanes + x].re = values; });
      transposed([&](int pair) { return tile.values[(2 * pair + 1) * vectors_ + v]; },
                 [&](int x, Floats values) { line_[v * lanes + x].im = values; });
    }
    transform_.forward(Lines(line_), Lines(line_));
    multiply(factor);
    write_spectrum(field);
    // A value that is not finite spoils its row's sum.
    const Floats nothing = (line_[0].re + line_[0].im) * 0.0F;
    bool finite = true;
    for (int lane = 0; lane < lanes; ++lane) finite &= nothing[lane] == 0;
    return finite;
  }

  template <typename F>
  SONOTILE_INLINE void each(const F& f) const {
    for (int r = 0; r < count_; ++r) each_between(r, 0, length_, f);
  }

  template <typename F>
  SONOTILE_INLINE void each_axis(const F& f) const {
    for (int axis = 0; axis < traits.dimensions; ++axis) f(axis);
  }

  [[nodiscard]] bool touches_layer(int axis) const {
    if (axis == 0) return traits.row_ends.stored > 0;
    bool touches = false;
    for (int r = 0; r < count_; ++r) touches |= slab.axes[axis].layer_rows[first_ + r] >= 0;
    return touches;
  }

  template <typename F>
  SONOTILE_INLINE void each_in_layer(int axis, const F& f) const {
    const RowEnds ends = axis == 0 ? traits.row_ends : RowEnds{length_, length_};
    const int bounds[] = {0, ends.low_end < length_ ? ends.low_end : length_, ends.high_begin,
                          length_};
    for (int r = 0; r < count_; ++r) {
      if (axis > 0 && slab.axes[axis].layer_rows[first_ + r] < 0) continue;
      for (int end = 0; end < 4; end += 2) each_between(r, bounds[end], bounds[end + 1], f);
    }
  }

  template <typename F>
  bool each_source_point(const SourceView& source, const F& f) const {
    for (int row = first_; row < first_ + count_; ++row) {
      for (Index entry = source.row_start[row]; entry < source.row_start[row + 1]; ++entry) {
        f(row, source.x[entry], entry);
      }
    }
    return source.row_start[first_] != source.row_start[first_ + count_];
  }

  void keep(Tile tile, int field, KeptRows which) const {
    for (int r = 0; r < count_ && which != KeptRows::none; ++r) {
      if (which == KeptRows::all || slab.sensors.rows[first_ + r] != 0) {
        __builtin_memcpy(spectrum(field, r), tile.values + r * vectors_, sizeof(float) * length_);
      }
    }
  }

  // Rows are contiguous, so the processor's own prefetching serves.
  static void prefetch(const float* /*field*/) {}
  static void prefetch(Coefficient /*which*/, int /*axis*/ = 0) {}
  static void prefetch_spectrum(int /*field*/) {}

  void report_divergence() const {
    // Steps run one after another, so all who write at once write the same value.
    if (frame.step < __atomic_load_n(frame.first_bad_step, __ATOMIC_RELAXED)) {
      __atomic_store_n(frame.first_bad_step, frame.step, __ATOMIC_RELAXED);
    }
  }

 private:
  static constexpr Index tiles = 3;

  static Index vectors_in_row(const SlabTraits& shape) {
    return (shape.points[0] + lanes - 1) / lanes;
  }

  template <typename Get, typename Put>
  static SONOTILE_INLINE void transposed(const Get& get, const Put& put) {
    Floats block[lanes];
    SONOTILE_UNROLL
    for (int i = 0; i < lanes; ++i) block[i] = get(i);
    transpose(block);
    SONOTILE_UNROLL
    for (int i = 0; i < lanes; ++i) put(i, block[i]);
  }

  template <typename F>
  SONOTILE_INLINE void each_between(int r, int x, int end, const F& f) const {
    const int row = first_ + r;
    const int y = (slab.first_row + row) % traits.points[1];
    const int z = (slab.first_row + row) / traits.points[1];
    const Index start = Index{row} * length_;
    Index place = r * vectors_ + x / lanes;
    for (; x + lanes <= end; x += lanes, ++place) {
      f(Points<true>{traits, slab, row, x, lanes, start + x, place, y, z});
    }
    if (x < end) f(Points<false>{traits, slab, row, x, end - x, start + x, place, y, z});
  }

  [[nodiscard]] Bins* spectrum(int field, int r) const {
    return reinterpret_cast<Bins*>(slab.work[field] + Index{first_ + r} * traits.pitch);
  }

  void multiply(Factor factor) const {
    if (const Bin* table = slab.axes[0].factors[factor]) {
      for (int k = 0; k < length_; ++k) line_[k] = line_[k] * table[k];
    }
  }

  void inverse(Tile tile, int first_field, int fields, Factor factor) const {
    read_spectrum(first_field, fields);
    multiply(factor);
    transform_.inverse(Lines(line_), Lines(line_));
    for (Index v = 0; v < vectors_; ++v) {
      transposed([&](int x) { return line_[v * lanes + x].re; },
                 [&](int pair, Floats values) { tile.values[vectors_ * 2 * pair + v] = values; });
      transposed(
          [&](int x) { return line_[v * lanes + x].im; },
          [&](int pair, Floats values) { tile.values[(2 * pair + 1) * vectors_ + v] = values; });
    }
  }

  void read_spectrum(int first_field, int fields) const {
    const Index blocks = traits.pitch / lanes;
    for (Index block = 0; block < blocks; ++block) {
      // Row r's bins are in rows[r], and after the transposition bin k's in rows[2 k + parity].
      Bins rows[most];
      for (int r = 0; r < most; ++r)
        rows[r] = r < count_ ? spectrum(first_field, r)[block] : Bins{};
      for (int field = first_field + 1; field < first_field + fields; ++field) {
        for (int r = 0; r < count_; ++r) rows[r] = rows[r] + spectrum(field, r)[block];
      }
      transpose_pairs(rows);
      for (Index i = 0, k = block * lanes; i < lanes && 2 * k <= length_; ++i, ++k) {
        const fft::RowBins<Floats> bins{rows[2 * i], rows[2 * i + 1]};
        line_[length_ - k] = fft::combine_mirror(bins);
        line_[k] = fft::combine(bins);
      }
    }
  }

  void write_spectrum(int field) const {
    const Index blocks = traits.pitch / lanes;
    for (Index block = 0; block < blocks; ++block) {
      Bins rows[most];
      for (Index i = 0, k = block * lanes; i < lanes; ++i, ++k) {
        const auto bins = 2 * k <= length_
                              ? fft::separate(line_[k], line_[k == 0 ? 0 : length_ - k])
                              : fft::RowBins<Floats>{};
        rows[2 * i] = bins.first;
        rows[2 * i + 1] = bins.second;
      }
      transpose_pairs(rows);
      for (int r = 0; r < count_; ++r) spectrum(field, r)[block] = rows[r];
    }
  }

  /// Transposes the even entries and the odd entries, each among themselves.
  static SONOTILE_INLINE void transpose_pairs(Bins (&rows)[most]) {
    constexpr Floats Bins::* parts[] = {&Bins::re, &Bins::im};
    for (int parity = 0; parity < 2; ++parity) {
      for (Floats Bins::* part : parts) {
        transposed([&](int i) { return rows[2 * i + parity].*part; },
                   [&](int i, Floats values) { rows[2 * i + parity].*part = values; });
      }
    }
  }

  int first_;
  int count_;
  int length_;
  Index vectors_;
  Floats* tiles_;
  Bins* line_;
  LineTransform transform_;
};

}  // namespace sonotile::cpu::SONOTILE_ISA

#pragma once

#include "cpu/kernels/line_fft.hpp"

// The CPU's `Rows` of stages/row_work.hpp. The transforms have a pair of rows in each lane, and
// the physics has consecutive points in the lanes, so a transposition lies between them.

namespace sonotile::core::cpu::SONOTILE_ISA {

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
    const unsigned char* labels = slab.segments + point;
    return Whole ? gather(map.values, labels) : gather(map.values, labels, count);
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
  static constexpr bool may_be_axisymmetric = true;

  static Index scratch_bins(const Context& context) {
    return tiles * tile_pitch(context.traits) * lanes + LineTransform::scratch_bins(context.x);
  }

  /// The rows lie in one plane. The thread goes on to `upcoming` rows after them.
  Rows(const Context& context, const Frame& step, int first, int count, int upcoming, Bins* scratch,
       Prefetcher& ahead)
      : traits(context.traits),
        slab(context.slab),
        frame(step),
        first_(first),
        count_(count),
        upcoming_(upcoming),
        length_(traits.points[0]),
        y_((slab.first_row + first) % traits.points[1]),
        z_((slab.first_row + first) / traits.points[1]),
        first_bin_(traits.bins_before(first)),
        blocks_(traits.pitch / lanes),
        tile_pitch_(tile_pitch(traits)),
        slots_(context.row_slots),
        tiles_(&scratch->re),
        ahead_(ahead),
        transform_(context.x, scratch + tiles * tile_pitch_ * lanes, ahead) {}

  const SlabTraits& traits;
  const SlabView& slab;
  const Frame& frame;

  [[nodiscard]] Tile tile(int number) const { return {tiles_ + number * tile_pitch_ * most}; }

  void inverse(Tile tile, int field, Factor factor) const { inverse(tile, field, 1, factor); }
  void inverse_of_sum(Tile tile) const { inverse(tile, 0, traits.dimensions, Factor::none); }

  [[gnu::noinline]] bool forward(Tile tile, int field, Factor factor) const {
    for (Index i = count_ * tile_pitch_; i < most * tile_pitch_; ++i) tile.values[i] = Floats{};
    each_square(tile, [&](Floats* in_tile, Floats* in_line) {
      transposed([&](Index pair) { return in_tile[2 * pair * tile_pitch_]; },
                 [&](Index x, Floats values) { in_line[2 * x] = values; });
    });
    transform_.forward_from(Lines(transform_.line()));
    multiply(factor);
    write_spectrum(field);
    // A value that is not finite spoils its row's sum.
    const Floats nothing = (transform_.bin(0).re + transform_.bin(0).im) * 0.0F;
    bool finite = true;
    for (int lane = 0; lane < lanes; ++lane) finite &= nothing[lane] == 0;
    return finite;
  }

  template <typename F>
  [[gnu::flatten]] void each(const F& f) const {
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
  [[gnu::flatten]] void each_in_layer(int axis, const F& f) const {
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
        __builtin_memcpy(spectrum(field, r), tile.values + r * tile_pitch_,
                         sizeof(float) * length_);
      }
    }
  }

  // There is little time to fetch these rows, so the hints are taken to be about the next.
  void prefetch(const float* field) const { prefetch_rows(field, length_); }
  void prefetch(Coefficient which, int axis = 0) const {
    if (traits.maps[ordinal(which)] == MapKind::field)
      prefetch(slab.maps[ordinal(which) + axis].values);
  }
  static void prefetch_spectrum(int /*field*/) {}

  void prefetch_segments() const {
    if (slab.segments != nullptr) prefetch_rows(slab.segments, length_);
  }

  void prefetch_layers() const {
    prefetch_rows(slab.axes[0].split_density, traits.row_ends.stored);
    for (int axis = 1; axis < traits.dimensions; ++axis) {
      const AxisView& view = slab.axes[axis];
      for (int row = first_ + count_ + upcoming_ - 1; row >= first_ + count_; --row) {
        const Index place = Index{view.layer_rows[row]} * length_;
        if (place >= 0) ahead_.want(view.split_density + place, length_);
      }
    }
  }

  void report_divergence() const {
    // Steps run one after another, so all who write at once write the same value.
    if (frame.step < __atomic_load_n(frame.first_bad_step, __ATOMIC_RELAXED)) {
      __atomic_store_n(frame.first_bad_step, frame.step, __ATOMIC_RELAXED);
    }
  }

 private:
  static constexpr Index tiles = 3;

  /// The vectors in a row of a tile: an odd number, which spreads a column over the cache's sets.
  static Index tile_pitch(const SlabTraits& shape) {
    return (shape.points[0] + lanes - 1) / lanes | 1;
  }

  template <typename T>
  void prefetch_rows(const T* field, Index pitch) const {
    ahead_.want(field + (first_ + count_) * pitch, upcoming_ * pitch);
  }

  template <typename Get, typename Put>
  SONOTILE_INLINE void transposed(const Get& get, const Put& put) const {
    ahead_.advance<lanes>();
    Floats square[lanes];
    SONOTILE_UNROLL
    for (int i = 0; i < lanes; ++i) square[i] = get(i);
    transpose(square);
    SONOTILE_UNROLL
    for (int i = 0; i < lanes; ++i) put(i, square[i]);
  }

  /// Even rows are the line's real parts, and odd rows its imaginary parts.
  template <typename F>
  SONOTILE_INLINE void each_square(Tile tile, const F& f) const {
    for (Index x = 0; x < length_; x += lanes) {
      for (int parity = 0; parity < 2; ++parity) {
        f(tile.values + parity * tile_pitch_ + x / lanes, &transform_.line()[x].re + parity);
      }
    }
  }

  template <typename F>
  SONOTILE_INLINE void each_between(int r, int x, int end, const F& f) const {
    ahead_.advance<lanes / 4>();
    const int row = first_ + r;
    const Index start = Index{row} * length_;
    Index place = r * tile_pitch_ + x / lanes;
    for (; x + lanes <= end; x += lanes, ++place) {
      f(Points<true>{traits, slab, row, x, lanes, start + x, place, y_ + r, z_});
    }
    if (x < end) f(Points<false>{traits, slab, row, x, end - x, start + x, place, y_ + r, z_});
  }

  [[nodiscard]] Bins* spectrum(int field, int r) const {
    return reinterpret_cast<Bins*>(slab.work[field] + first_bin_) + r * blocks_;
  }

  void multiply(Factor factor) const {
    if (const Bin* table = slab.axes[0].factors[factor]) {
      for (int k = 0; k < length_; ++k) transform_.bin(k) = transform_.bin(k) * table[k];
    }
  }

  [[gnu::noinline]] void inverse(Tile tile, int first_field, int fields, Factor factor) const {
    read_spectrum(first_field, fields);
    multiply(factor);
    transform_.inverse_to(Lines(transform_.line()));
    each_square(tile, [&](Floats* in_tile, Floats* in_line) {
      transposed([&](Index x) { return in_line[2 * x]; },
                 [&](Index pair, Floats values) { in_tile[2 * pair * tile_pitch_] = values; });
    });
  }

  void read_spectrum(int first_field, int fields) const {
    Bins* line = transform_.line();
    const bool staged = fields > 1 || count_ < most;
    Bins stage[most];
    for (int r = count_; r < most; ++r) stage[r] = Bins{};
    for (Index block = 0; block < blocks_; ++block) {
      for (int r = 0; staged && r < count_; ++r) {
        Bins sum = spectrum(first_field, r)[block];
        for (int i = 1; i < fields; ++i) sum = sum + spectrum(first_field + i, r)[block];
        stage[r] = sum;
      }
      const Bins* rows = staged ? stage : spectrum(first_field, 0) + block;
      const Index stride = staged ? 1 : blocks_;
      const auto bins = [&](Index pair) {
        return fft::RowBins<Floats>{rows[2 * pair * stride], rows[(2 * pair + 1) * stride]};
      };
      const MirroredSlots* slots = slots_ + block * lanes;
      transposed([&](Index pair) { return fft::combine_mirror(bins(pair)).re; },
                 [&](Index k, Floats values) { line[slots[k].mirror].re = values; });
      transposed([&](Index pair) { return fft::combine(bins(pair)).re; },
                 [&](Index k, Floats values) { line[slots[k].bin].re = values; });
      transposed([&](Index pair) { return fft::combine_mirror(bins(pair)).im; },
                 [&](Index k, Floats values) { line[slots[k].mirror].im = values; });
      transposed([&](Index pair) { return fft::combine(bins(pair)).im; },
                 [&](Index k, Floats values) { line[slots[k].bin].im = values; });
    }
  }

  void write_spectrum(int field) const {
    Bins* line = transform_.line();
    line[length_] = Bins{};
    const bool staged = count_ < most;
    Bins stage[most];
    for (Index block = 0; block < blocks_; ++block) {
      Bins* rows = staged ? stage : spectrum(field, 0) + block;
      const Index stride = staged ? 1 : blocks_;
      const MirroredSlots* slots = slots_ + block * lanes;
      const auto bins = [&](Index k) {
        return fft::separate(line[slots[k].bin], line[slots[k].mirror]);
      };
      transposed([&](Index k) { return bins(k).first.re; },
                 [&](Index pair, Floats values) { rows[2 * pair * stride].re = values; });
      transposed([&](Index k) { return bins(k).second.im; },
                 [&](Index pair, Floats values) { rows[(2 * pair + 1) * stride].im = values; });
      transposed([&](Index k) { return bins(k).first.im; },
                 [&](Index pair, Floats values) { rows[2 * pair * stride].im = values; });
      transposed([&](Index k) { return bins(k).second.re; },
                 [&](Index pair, Floats values) { rows[(2 * pair + 1) * stride].re = values; });
      for (int r = 0; staged && r < count_; ++r) spectrum(field, r)[block] = stage[r];
    }
  }

  int first_;
  int count_;
  int upcoming_;
  int length_;
  int y_;
  int z_;
  Index first_bin_;
  Index blocks_;
  Index tile_pitch_;
  const MirroredSlots* slots_;
  Floats* tiles_;
  Prefetcher& ahead_;
  LineTransform transform_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

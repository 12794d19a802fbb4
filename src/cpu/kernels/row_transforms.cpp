#include "cpu/kernels/row_transforms.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

template <typename Get, typename Put>
SONOTILE_INLINE void RowTransforms::transposed(const Get& get, const Put& put) const {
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
SONOTILE_INLINE void RowTransforms::each_square(Tile tile, const F& f) const {
  for (Index x = 0; x < length_; x += lanes) {
    for (int parity = 0; parity < 2; ++parity) {
      f(tile.values + parity * tile_pitch_ + x / lanes, &transform_.line()[x].re + parity);
    }
  }
}

inline void RowTransforms::to_bins(Tile tile) const {
  for (Index i = count_ * tile_pitch_; i < most * tile_pitch_; ++i) tile.values[i] = Floats{};
  each_square(tile, [&](Floats* in_tile, Floats* in_line) {
    transposed([&](Index pair) { return in_tile[2 * pair * tile_pitch_]; },
               [&](Index x, Floats values) { in_line[2 * x] = values; });
  });
  transform_.forward_from(Strided(transform_.line()));
}

inline void RowTransforms::to_points(Tile tile) const {
  transform_.inverse_to(Strided(transform_.line()));
  each_square(tile, [&](Floats* in_tile, Floats* in_line) {
    transposed([&](Index x) { return in_line[2 * x]; },
               [&](Index pair, Floats values) { in_tile[2 * pair * tile_pitch_] = values; });
  });
}

inline void RowTransforms::multiply(const Bin* table) const {
  if (table != nullptr) {
    for (int k = 0; k < length_; ++k) transform_.bin(k) = transform_.bin(k) * table[k];
  }
}

[[gnu::noinline]] void RowTransforms::inverse(Tile tile, int first_field, int fields,
                                              Factor factor) const {
  read_spectrum(first_field, fields);
  multiply(slab_.factors[0][factor]);
  to_points(tile);
}

void RowTransforms::convolve(Tile tile, const Bin* table) const {
  to_bins(tile);
  multiply(table);
  to_points(tile);
}

void RowTransforms::blend(Tile tile, float side) const {
  // A copy of the row lies in the transform's line, between copies of its two ends.
  float* copy = reinterpret_cast<float*>(transform_.line()) + lanes;
  const Index vectors = ceil_div(length_, lanes);
  for (int r = 0; r < count_; ++r) {
    Floats* row = tile.values + r * tile_pitch_;
    for (Index i = 0; i < vectors; ++i) store(copy + i * lanes, row[i]);
    copy[-1] = copy[length_ - 1];
    copy[length_] = copy[0];
    for (Index i = 0; i < vectors; ++i) {
      row[i] = row[i] * (1 - 2 * side) +
               (load(copy + i * lanes - 1) + load(copy + i * lanes + 1)) * side;
    }
  }
}

inline void RowTransforms::read_spectrum(int first_field, int fields) const {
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

inline void RowTransforms::write_spectrum(int field) const {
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

[[gnu::noinline]] bool RowTransforms::forward(Tile tile, int field, Factor factor) const {
  to_bins(tile);
  multiply(slab_.factors[0][factor]);
  write_spectrum(field);
  // A value that is not finite spoils its row's sum.
  const Floats nothing = (transform_.bin(0).re + transform_.bin(0).im) * 0.0F;
  bool finite = true;
  for (int lane = 0; lane < lanes; ++lane) finite &= nothing[lane] == 0;
  return finite;
}

}  // namespace sonotile::core::cpu::SONOTILE_ISA

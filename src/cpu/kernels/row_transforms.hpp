#pragma once

#include "cpu/kernels/line_fft.hpp"

// The transforms have a pair of rows in each lane, and the physics has consecutive points in the
// lanes, so a transposition lies between them.

namespace sonotile::core::cpu::SONOTILE_ISA {

/// A value for each point of some rows.
struct Tile {
  Floats* values;

  template <typename Points>
  SONOTILE_INLINE Floats& operator[](const Points& at) const {
    return values[at.place];
  }
};

/// Rows of one plane, and what a thread needs to work on them.
struct RowsCall : CpuCall {
  const Context& context;
  int first;
  int count;
  /// The rows that the thread goes on to after these.
  int upcoming;
  Bins* scratch;
  Prefetcher& ahead;
};

/// The transforms along x between tiles and work fields, which are the same for every model.
class RowTransforms {
 public:
  static constexpr int most = 2 * lanes;

  static Index scratch_bins(const Context& context) {
    return tiles * tile_pitch(*context.traits) * lanes + LineTransform::scratch_bins(context.x);
  }

  explicit RowTransforms(const RowsCall& call)
      : first_(call.first),
        count_(call.count),
        length_(call.traits->points[0]),
        tile_pitch_(tile_pitch(*call.traits)),
        ahead_(call.ahead),
        first_bin_(call.traits->bins_before(first_)),
        slab_(*call.view),
        blocks_(call.traits->pitch / lanes),
        slots_(call.context.row_slots),
        tiles_(&call.scratch->re),
        transform_(call.context.x, call.scratch + tiles * tile_pitch_ * lanes, ahead_) {}

  [[nodiscard]] Tile tile(int number) const { return {tiles_ + number * tile_pitch_ * most}; }

  void inverse(Tile tile, int field, Factor factor) const { inverse(tile, field, 1, factor); }
  bool forward(Tile tile, int field, Factor factor) const;
  void convolve(Tile tile, const Bin* table) const;
  void blend(Tile tile, float side) const;

  void keep(Tile tile, int field, KeptRows which) const {
    for (int r = 0; r < count_ && which != KeptRows::none; ++r) {
      if (which == KeptRows::all || slab_.sensor_rows[first_ + r] != 0) {
        __builtin_memcpy(spectrum(field, r), tile.values + r * tile_pitch_,
                         sizeof(float) * length_);
      }
    }
  }

 protected:
  /// Of the sum of so many work fields.
  void inverse(Tile tile, int first_field, int fields, Factor factor) const;

  int first_;
  int count_;
  int length_;
  Index tile_pitch_;
  Prefetcher& ahead_;
  Index first_bin_;

 private:
  static constexpr Index tiles = 3;

  /// The vectors in a row of a tile: an odd number, which spreads a column over the cache's sets.
  static Index tile_pitch(const SlabShape& shape) {
    return (shape.points[0] + lanes - 1) / lanes | 1;
  }

  [[nodiscard]] Bins* spectrum(int field, int r) const {
    return reinterpret_cast<Bins*>(slab_.work[field] + first_bin_) + r * blocks_;
  }

  template <typename Get, typename Put>
  SONOTILE_INLINE void transposed(const Get& get, const Put& put) const;
  template <typename F>
  SONOTILE_INLINE void each_square(Tile tile, const F& f) const;
  void to_bins(Tile tile) const;
  void to_points(Tile tile) const;
  void multiply(const Bin* table) const;
  void read_spectrum(int first_field, int fields) const;
  void write_spectrum(int field) const;

  const SlabView& slab_;
  Index blocks_;
  const MirroredSlots* slots_;
  Floats* tiles_;
  LineTransform transform_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

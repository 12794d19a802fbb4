#pragma once

#include "engine/work.hpp"

// Jobs that prepare the medium's maps, before there is a slab to run stages on.

namespace sonotile::core::heat {

/// Multiplies each value by another field's, or by one number, and may then take the reciprocal.
struct Multiply : ItemWork {
  using Job = Multiply;
  static constexpr Index piece = 16384;

  float* values = nullptr;
  Index count = 0;
  const float* factors = nullptr;
  float factor = 1;
  bool inverts = false;

  [[nodiscard]] constexpr Index items() const { return ceil_div(count, piece); }

  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    const Index end = (item + 1) * piece < count ? (item + 1) * piece : count;
    for (Index i = item * piece + lane; i < end; i += lanes) {
      const float product = values[i] * (factors != nullptr ? factors[i] : factor);
      values[i] = inverts ? 1 / product : product;
    }
  }
};

/// Replaces each conductivity by that of it and another in series.
struct HarmonicMean : ItemWork {
  using Job = HarmonicMean;
  static constexpr Index piece = Multiply::piece;

  float* values = nullptr;
  const float* others = nullptr;
  Index count = 0;

  [[nodiscard]] constexpr Index items() const { return ceil_div(count, piece); }

  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    const Index end = (item + 1) * piece < count ? (item + 1) * piece : count;
    for (Index i = item * piece + lane; i < end; i += lanes) {
      const float sum = values[i] + others[i];
      values[i] = sum > 0 ? 2 * values[i] * others[i] / sum : 0;
    }
  }
};

/// Where a point on a continued axis takes its value from.
struct Reflection {
  int point = 0;
  /// Of an odd series: 1, -1, or 0 on a wall.
  float sign = 1;
};

/// Makes rows of a continued grid from a whole field, or from one value.
struct Reflect : ItemWork {
  using Job = Reflect;

  const float* field = nullptr;
  float uniform = 0;
  bool odd = false;
  Index field_size[2] = {};
  /// For each axis of the continued grid.
  const Reflection* reflections[3] = {};
  Index size[2] = {};
  Index first_row = 0;
  Index rows = 0;
  float* to = nullptr;

  [[nodiscard]] constexpr Index items() const { return rows; }

  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    const Reflection y = reflections[1][(first_row + item) % size[1]];
    const Reflection z = reflections[2][(first_row + item) / size[1]];
    const Index start = field_size[0] * (y.point + field_size[1] * z.point);
    for (Index place = lane; place < size[0]; place += lanes) {
      const Reflection x = reflections[0][place];
      const float value = field != nullptr ? field[start + x.point] : uniform;
      to[item * size[0] + place] = odd ? value * x.sign * y.sign * z.sign : value;
    }
  }
};

}  // namespace sonotile::core::heat

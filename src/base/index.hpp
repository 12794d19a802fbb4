#pragma once

// Kernels include this, and NVRTC has no standard headers.

namespace sonotile::core {

/// Counts and positions. Positions and steps count from 0; only files and flags count from 1.
using Index = long;
static_assert(sizeof(Index) == 8);

/// An enumerator's place in an array that is indexed by its enumeration.
template <typename Enum>
constexpr int ordinal(Enum value) {
  return static_cast<int>(value);
}

template <typename Integer>
constexpr Integer ceil_div(Integer count, Integer unit) {
  return (count + unit - 1) / unit;
}

template <typename Integer>
constexpr Integer round_up(Integer count, Integer unit) {
  return ceil_div(count, unit) * unit;
}

}  // namespace sonotile::core

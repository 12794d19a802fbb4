#pragma once

// The vocabulary that kernels share with the host. NVRTC has no standard headers.

namespace sonotile::core {

/// Counts and positions. Positions and steps count from 0; only files and flags count from 1.
using Index = long;
static_assert(sizeof(Index) == 8);

/// The values are those of `absorbing_flag`.
enum class Absorption : unsigned char { none, power_law, stokes };

/// The values are those of `p_source_mode` and `u_source_mode`.
enum class SourceMode : unsigned char { dirichlet, additive, corrected };

enum class SourceKind : unsigned char { velocity_x, velocity_y, velocity_z, transducer, pressure };
inline constexpr int source_kind_count = 5;

/// How a line goes on beyond its ends. Along a radius it is even or odd about the axis, which
/// staggered points miss by half a cell.
enum class Continuation : unsigned char { periodic, even, staggered_odd, staggered_even };
inline constexpr int continuation_count = 4;

enum class Quantity : unsigned char { pressure, velocity_x, velocity_y, velocity_z };
inline constexpr int quantity_count = 4;

/// An enumerator's place in an array that is indexed by its enumeration.
template <typename Enum>
constexpr int ordinal(Enum value) {
  return static_cast<int>(value);
}

constexpr Quantity velocity_along(int axis) { return static_cast<Quantity>(1 + axis); }

template <typename Integer>
constexpr Integer ceil_div(Integer count, Integer unit) {
  return (count + unit - 1) / unit;
}

template <typename Integer>
constexpr Integer round_up(Integer count, Integer unit) {
  return ceil_div(count, unit) * unit;
}

}  // namespace sonotile::core

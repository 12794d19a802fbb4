#pragma once

#include "base/index.hpp"

// The vocabulary of waves that kernels share with the host.

namespace sonotile::core {

/// The values are those of `absorbing_flag`.
enum class Absorption : unsigned char { none, power_law, stokes };

/// The values are those of `p_source_mode` and `u_source_mode`.
enum class SourceMode : unsigned char { dirichlet, additive, corrected };

/// A solid's stresses come last, in the order of Quantity.
enum class SourceKind : unsigned char {
  velocity_x,
  velocity_y,
  velocity_z,
  transducer,
  pressure,
  stress_xx,
  stress_yy,
  stress_zz,
  stress_xy,
  stress_xz,
  stress_yz,
};
inline constexpr int fluid_source_count = 5;
inline constexpr int source_kind_count = 11;

enum class Quantity : unsigned char {
  pressure,
  velocity_x,
  velocity_y,
  velocity_z,
  stress_xx,
  stress_yy,
  stress_zz,
  stress_xy,
  stress_xz,
  stress_yz,
};
inline constexpr int fluid_quantity_count = 4;
inline constexpr int quantity_count = 10;

constexpr Quantity velocity_along(int axis) { return static_cast<Quantity>(1 + axis); }

/// 0 for x and y, 1 for x and z, and 2 for y and z, in either order.
constexpr int pair_of(int a, int b) { return a + b - 1; }
constexpr Quantity stress_of(int a, int b) {
  return static_cast<Quantity>(ordinal(Quantity::stress_xx) + (a == b ? a : 3 + pair_of(a, b)));
}
constexpr bool is_stress(Quantity quantity) { return quantity >= Quantity::stress_xx; }

/// The axes in the name of a velocity or a stress. The first is not the greater.
struct AxisPair {
  int first = 0;
  int second = 0;
};
constexpr AxisPair axes_of(Quantity quantity) {
  const int pair = ordinal(quantity) - ordinal(Quantity::stress_xy);
  if (pair >= 0) return {pair / 2, pair == 0 ? 1 : 2};
  const int axis = quantity == Quantity::pressure ? 0 : (ordinal(quantity) - 1) % 3;
  return {axis, axis};
}

constexpr Quantity driven_by(SourceKind kind) {
  if (kind == SourceKind::pressure) return Quantity::pressure;
  if (kind == SourceKind::transducer) return Quantity::velocity_x;
  return static_cast<Quantity>(ordinal(kind) + (kind < SourceKind::pressure ? 1 : -1));
}
constexpr SourceKind source_for(Quantity quantity) {
  if (quantity == Quantity::pressure) return SourceKind::pressure;
  return static_cast<SourceKind>(ordinal(quantity) + (is_stress(quantity) ? 1 : -1));
}

/// A thread adds so many of an element's points, and the host adds those parts in a fixed order.
inline constexpr int terms_per_part = 16;

}  // namespace sonotile::core

#pragma once

#include "base/index.hpp"

// The vocabulary of waves that kernels share with the host.

namespace sonotile::core {

/// The values are those of `absorbing_flag`.
enum class Absorption : unsigned char { none, power_law, stokes };

/// The values are those of `p_source_mode` and `u_source_mode`.
enum class SourceMode : unsigned char { dirichlet, additive, corrected };

enum class SourceKind : unsigned char { velocity_x, velocity_y, velocity_z, transducer, pressure };
inline constexpr int source_kind_count = 5;

enum class Quantity : unsigned char { pressure, velocity_x, velocity_y, velocity_z };
inline constexpr int quantity_count = 4;

constexpr Quantity velocity_along(int axis) { return static_cast<Quantity>(1 + axis); }

/// A thread adds so many of an element's points, and the host adds those parts in a fixed order.
inline constexpr int terms_per_part = 16;

}  // namespace sonotile::core

#pragma once

#include <cstdint>
#include <optional>

#include "sonotile/field.hpp"

namespace sonotile {

enum class AlphaMode : std::uint8_t {
  /// k-Wave's loss and dispersion. The dispersion changes the speed, and for bone the loss too.
  full,
  /// The speed and the loss as they are stated.
  no_dispersion,
  /// The dispersion alone.
  no_absorption,
  /// As `full`, but refuses a shot whose loss would be more than a quarter off the stated one.
  checked,
};

/// Each map is one number, or a field of the grid's shape.
struct Medium {
  Field sound_speed;
  Field density = 1000;
  /// In dB / (MHz^alpha_power cm).
  Field alpha_coeff = 0.0;
  double alpha_power = 2;
  AlphaMode alpha_mode = AlphaMode::no_dispersion;
  /// B/A. Empty, or 0 everywhere, for the linear equations.
  std::optional<Field> b_on_a = std::nullopt;
  /// Makes the medium elastic, and is 0 where that is fluid. It is then linear, and its
  /// `alpha_power` is 2.
  std::optional<Field> shear_speed = std::nullopt;
  /// In dB / (MHz^2 cm).
  Field alpha_coeff_shear = 0.0;
};

/// Throws an Error that names the first value that no medium may have. A Simulation calls this too.
SONOTILE_API void check(const Medium& medium);

}  // namespace sonotile

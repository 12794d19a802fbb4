#pragma once

#include "models/heat/problem.hpp"

// Values that show a mistake in units, and results beyond the model's reach.

namespace sonotile::core::heat {

inline constexpr float absolute_zero = -273.15F;

/// How sure it is that a value is a mistake.
enum class Mistake : std::uint8_t {
  likely,
  /// No tissue has it in SI units, but kWaveDiffusion would take it.
  certain,
  unphysical,
};

[[nodiscard]] bool has_units_to_check(std::string_view map);

/// Throws an Error for a mistake that is at least as sure as `refused`, and gives a warning for
/// each other one.
std::vector<std::string> check_units(const MapExtremes& maps, const Grid& grid, Mistake refused);

/// If the hottest point of a run is beyond what the model describes.
[[nodiscard]] std::optional<std::string> overheating_warning(double hottest);

}  // namespace sonotile::core::heat

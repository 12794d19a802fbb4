#include "models/acoustic/constants.hpp"

#include <cmath>
#include <numbers>

#include "models/acoustic/kernels/multipliers.hpp"

namespace sonotile::core::acoustic {

using std::numbers::pi;

double angle_per_wavenumber(const Problem& problem) {
  return double{problem.medium.reference_speed} * problem.dt / 2;
}

int angle_halvings(const Problem& problem) {
  double largest = 0;
  for (const Axis& axis : problem.grid.axes) {
    if (axis.points > 1 || axis.radial) largest = std::hypot(largest, pi / axis.spacing);
  }
  const double excess = largest * angle_per_wavenumber(problem) / series_limit;
  return excess > 1 ? static_cast<int>(std::ceil(std::log2(excess))) : 0;
}

std::vector<float> pml_profile(const Problem& problem, int axis, double offset) {
  const Axis& along = problem.grid.axes.at(axis);
  const double strength = along.pml_alpha * angle_per_wavenumber(problem) / along.spacing;
  const auto thickness = static_cast<double>(along.pml_size);
  const auto factor = [&](double cells) {
    return static_cast<float>(std::exp(-strength * std::pow(cells / thickness, 4)));
  };
  std::vector<float> profile(along.points, 1);
  for (Index j = 0; j < along.pml_size; ++j) {
    profile[along.points - along.pml_size + j] = factor(static_cast<double>(j) + 1 + offset);
    if (!along.radial) profile[j] = factor(thickness - static_cast<double>(j) - offset);
  }
  return profile;
}

Absorption effective_absorption(const Medium& medium) {
  if (medium.absorbs_nothing) return Absorption::none;
  if (medium.absorption == Absorption::none || medium.alpha_power != 2) return medium.absorption;
  return medium.alpha_mode == AlphaMode::no_absorption ? Absorption::none : Absorption::stokes;
}

float dispersion(const Medium& medium) {
  if (medium.alpha_mode == AlphaMode::no_dispersion || medium.absorbs_nothing) return 0;
  return static_cast<float>(std::tan(pi * medium.alpha_power / 2));
}

}  // namespace sonotile::core::acoustic

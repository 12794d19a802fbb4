#include "models/acoustic/constants.hpp"

#include <cmath>
#include <numbers>

#include "models/acoustic/kernels/multipliers.hpp"
#include "models/common/pml.hpp"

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
  return pml_table(along, offset, [&](double grading) { return std::exp(-strength * grading); });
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

#include "physics/operators.hpp"

#include <cmath>
#include <numbers>

#include "physics/multipliers.hpp"

namespace sonotile::physics {
namespace {

using std::numbers::pi;

/// k d
double phase_per_cell(Index bin, Index points) {
  const Index signed_bin = 2 * bin < points ? bin : bin - points;
  return 2 * pi * static_cast<double>(signed_bin) / static_cast<double>(points);
}

}  // namespace

std::vector<Bin> derivative(Index points, double spacing, double shift) {
  std::vector<Bin> factors(points);
  for (Index bin = 0; bin < points; ++bin) {
    const double phase = phase_per_cell(bin, points);
    const double k = phase / spacing;
    factors[bin] = {static_cast<float>(-k * std::sin(phase * shift)),
                    static_cast<float>(k * std::cos(phase * shift))};
  }
  return factors;
}

std::vector<Bin> half_cell_shift(Index points) {
  std::vector<Bin> factors(points);
  for (Index bin = 0; bin < points; ++bin) {
    if (2 * bin == points) continue;
    const double phase = -phase_per_cell(bin, points) / 2;
    factors[bin] = {static_cast<float>(std::cos(phase)), static_cast<float>(std::sin(phase))};
  }
  return factors;
}

double angle_per_wavenumber(const Problem& problem) {
  return double{problem.medium.reference_speed} * problem.dt / 2;
}

std::vector<double> squared_angles(const Problem& problem, Index points, double spacing) {
  std::vector<double> angles(points);
  for (Index bin = 0; bin < points; ++bin) {
    const double angle = angle_per_wavenumber(problem) * phase_per_cell(bin, points) / spacing;
    angles[bin] = angle * angle;
  }
  return angles;
}

int angle_halvings(const Problem& problem) {
  double largest = 0;
  for (const Axis& axis : problem.grid.axes) {
    if (axis.points > 1) largest = std::hypot(largest, pi / axis.spacing);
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
    profile[j] = factor(thickness - static_cast<double>(j) - offset);
  }
  return profile;
}

Absorption effective_absorption(const Medium& medium) {
  const bool flat = medium.absorption == Absorption::power_law && medium.alpha_power == 2;
  return flat ? Absorption::stokes : medium.absorption;
}

float dispersion(const Medium& medium) {
  return static_cast<float>(std::tan(pi * medium.alpha_power / 2));
}

}  // namespace sonotile::physics

#include "physics/operators.hpp"

#include <cmath>
#include <numbers>

#include "physics/multipliers.hpp"

namespace sonotile::core::physics {
namespace {

using std::numbers::pi;

/// k d
double phase_per_cell(Index bin, const Spectrum& line) {
  const Index signed_bin = 2 * bin < line.points ? bin : bin - line.points;
  return 2 * pi * (static_cast<double>(signed_bin) + (line.twisted ? 0.5 : 0)) /
         static_cast<double>(line.points);
}

Bin unit_bin(double phase) {
  return {static_cast<float>(std::cos(phase)), static_cast<float>(std::sin(phase))};
}

}  // namespace

std::vector<Bin> twist(Index points) {
  std::vector<Bin> factors(points);
  for (Index point = 0; point < points; ++point) {
    factors[point] = unit_bin(-pi * static_cast<double>(point) / static_cast<double>(points));
  }
  return factors;
}

std::vector<Bin> derivative(const Spectrum& line, double shift) {
  std::vector<Bin> factors(line.points);
  for (Index bin = 0; bin < line.points; ++bin) {
    const double phase = phase_per_cell(bin, line);
    const double k = phase / line.spacing;
    factors[bin] = {static_cast<float>(-k * std::sin(phase * shift)),
                    static_cast<float>(k * std::cos(phase * shift))};
  }
  return factors;
}

std::vector<Bin> half_cell_shift(const Spectrum& line) {
  std::vector<Bin> factors(line.points);
  for (Index bin = 0; bin < line.points; ++bin) {
    if (line.twisted || 2 * bin != line.points)
      factors[bin] = unit_bin(-phase_per_cell(bin, line) / 2);
  }
  return factors;
}

double angle_per_wavenumber(const Problem& problem) {
  return double{problem.medium.reference_speed} * problem.dt / 2;
}

std::vector<double> squared_angles(const Problem& problem, const Spectrum& line) {
  std::vector<double> angles(line.points);
  for (Index bin = 0; bin < line.points; ++bin) {
    const double angle = angle_per_wavenumber(problem) * phase_per_cell(bin, line) / line.spacing;
    angles[bin] = angle * angle;
  }
  return angles;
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

}  // namespace sonotile::core::physics

#include "models/acoustic/advice/stability.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/acoustic/constants.hpp"
#include "models/acoustic/kernels/equations.hpp"

namespace sonotile::core::acoustic {
namespace {

constexpr int wavenumber_samples = 256;
/// The k-space correction puts usual problems exactly on the limit, to within float32.
constexpr double rounding = 1e-6;

struct Band {
  double lowest = HUGE_VAL;
  double highest = 0;
};

Band wavenumbers_of(const Grid& grid) {
  Band band;
  for (const Axis& axis : grid.axes) {
    if (axis.points == 1) continue;
    const double unit = 2 * std::numbers::pi / (static_cast<double>(axis.points) * axis.spacing);
    const Index bins = (axis.points + (axis.radial ? 1 : 0)) / 2;
    band.lowest = std::min(band.lowest, unit);
    band.highest = std::hypot(band.highest, unit * static_cast<double>(bins));
  }
  return band;
}

/// How many times faster than on a plain grid the fastest mode may be.
double quickening_of(const Problem& problem) {
  const Medium& medium = problem.medium;
  double most = 0;
  for (int a = 0; a < problem.grid.dimensions(); ++a) {
    const Axis& axis = problem.grid.axes.at(a);
    double squared = 1;
    if (!axis.stretch.empty()) {
      squared = double{std::ranges::max(axis.stretch)} * std::ranges::max(axis.staggered_stretch);
    }
    // The term u / r raises the largest eigenvalue by about half of this.
    if (axis.radial) squared = 1 + 1 / static_cast<double>(axis.points);
    if (const auto density = medium.uniform_value(InputField::density)) {
      squared *= *density /
                 medium.uniform.at(ordinal(InputField::staggered_density_x) + a).value_or(*density);
    }
    most = std::max(most, squared);
  }
  return std::sqrt(most);
}

/// A mode's density obeys R' - 2 R + R'' = -s^2 (a R + b (R - R'')), where R' is the next value and
/// R'' the last. Its roots lie in the unit circle if a >= 0 and s^2 (a + 2 b) <= 4.
bool mode_is_stable(const Medium& medium, Material material, double dt, double k) {
  const double s = 2 * material.contrast * material.speed / medium.reference_speed *
                   std::sin(medium.reference_speed * k * dt / 2);
  double a = 1;
  double b = 0;
  if (effective_absorption(medium) != Absorption::none) {
    const double tau = material.absorption * acoustic::tau(1, material.speed, medium.alpha_power);
    if (medium.alpha_mode != AlphaMode::no_absorption)
      b = -tau * std::pow(k, medium.alpha_power - 2) / dt;
    a += tau * material.speed * dispersion(medium) * std::pow(k, medium.alpha_power - 1);
  }
  return a >= 0 && s * s * (a + 2 * b) <= 4 * (1 + rounding);
}

}  // namespace

bool is_stable(const Problem& problem, Material material, double dt) {
  const Band band = wavenumbers_of(problem.grid);
  if (band.highest == 0) return true;
  // Beyond this angle the k-space correction changes sign, and a PML amplifies what it should damp.
  const bool has_pml = std::ranges::any_of(
      problem.grid.axes, [](const Axis& axis) { return axis.pml_size > 0 && axis.pml_alpha > 0; });
  const double largest_angle = problem.medium.reference_speed * band.highest * dt / 2;
  if (has_pml && largest_angle > std::numbers::pi) return false;
  // A large correction widens the derivative, which then couples materials that are further apart.
  if (largest_angle > 1) material.contrast = material.contrast_bound;
  material.contrast *= quickening_of(problem);
  for (int i = 0; i <= wavenumber_samples; ++i) {
    const double k =
        std::lerp(band.lowest, band.highest, static_cast<double>(i) / wavenumber_samples);
    if (!mode_is_stable(problem.medium, material, dt, k)) return false;
  }
  return true;
}

std::optional<double> stability_limit(const Problem& problem, Material material, double unstable) {
  double stable = unstable * 1e-9;
  if (!is_stable(problem, material, stable)) return std::nullopt;
  while (unstable > 1.001 * stable) {
    const double middle = std::sqrt(stable * unstable);
    (is_stable(problem, material, middle) ? stable : unstable) = middle;
  }
  return stable;
}

}  // namespace sonotile::core::acoustic

#include "advice/stability.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "physics/equations.hpp"
#include "physics/operators.hpp"

namespace sonotile {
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
    const Index bins = axis.points / 2;
    band.lowest = std::min(band.lowest, unit);
    band.highest = std::hypot(band.highest, unit * static_cast<double>(bins));
  }
  return band;
}

/// A mode's density obeys R' - 2 R + R'' = -s^2 (a R + b (R - R'')), where R' is the next value and
/// R'' the last. Its roots lie in the unit circle if a >= 0 and s^2 (a + 2 b) <= 4.
bool mode_is_stable(const Medium& medium, Material material, double dt, double k) {
  const double s =
      2 * material.speed / medium.reference_speed * std::sin(medium.reference_speed * k * dt / 2);
  double a = 1;
  double b = 0;
  if (physics::effective_absorption(medium) != Absorption::none) {
    const double tau = material.absorption * physics::tau(1, material.speed, medium.alpha_power);
    if (medium.alpha_mode != AlphaMode::no_absorption)
      b = -tau * std::pow(k, medium.alpha_power - 2) / dt;
    a += tau * material.speed * physics::dispersion(medium) * std::pow(k, medium.alpha_power - 1);
  }
  return a >= 0 && s * s * (a + 2 * b) <= 4 * (1 + rounding);
}

}  // namespace

bool is_stable(const Problem& problem, Material material, double dt) {
  const Band band = wavenumbers_of(problem.grid);
  if (band.highest == 0) return true;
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

}  // namespace sonotile

#pragma once

#include <optional>

#include "model/problem.hpp"

// Von Neumann's analysis of the time step, in a uniform linear medium.

namespace sonotile {

struct Material {
  double speed = 0;
  /// As `alpha_coeff`.
  double absorption = 0;
};

/// Whether no wave on the grid grows in this material with this time step.
[[nodiscard]] bool is_stable(const Problem& problem, Material material, double dt);

/// The largest stable time step below one that is not.
/// Empty if the dispersion makes some wave grow whatever the time step.
[[nodiscard]] std::optional<double> stability_limit(const Problem& problem, Material material,
                                                    double unstable);

}  // namespace sonotile

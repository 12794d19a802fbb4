#pragma once

#include <optional>

#include "models/common/problem.hpp"

// Von Neumann's analysis of the time step, in a uniform linear medium. Factors on the modes'
// frequencies allow for stretched and axisymmetric grids, and for contrasts.

namespace sonotile::core::acoustic {

struct Material {
  double speed = 0;
  /// As `alpha_coeff`.
  double absorption = 0;
  /// How many times faster the fastest mode is for contrasts in density. See contrast.hpp.
  double contrast = 1;
  double contrast_bound = 1;
};

/// Whether no wave on the grid grows in this material with this time step.
[[nodiscard]] bool is_stable(const Problem& problem, Material material, double dt);

/// The largest stable time step below one that is not.
/// Empty if the dispersion makes some wave grow whatever the time step.
[[nodiscard]] std::optional<double> stability_limit(const Problem& problem, Material material,
                                                    double unstable);

}  // namespace sonotile::core::acoustic

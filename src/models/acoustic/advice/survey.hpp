#pragma once

#include <optional>
#include <string>

#include "models/acoustic/advice/advice.hpp"
#include "models/acoustic/advice/contrast.hpp"
#include "models/acoustic/advice/stability.hpp"

// Figures by which a user judges a problem before running it.

namespace sonotile::core::acoustic {

struct Stability {
  /// With the largest speed and the smallest spacing.
  double cfl = 0;
  bool stable = false;
  /// Empty if no time step is stable, or if none up to widest_margin times dt is unstable.
  std::optional<double> largest_dt;
  /// Given if the contrasts are why dt may be unstable.
  std::optional<std::string> warning;
};
inline constexpr double widest_margin = 10;

/// A material that is stable only if the whole medium is.
[[nodiscard]] Material worst_material(const MediumExtremes& medium,
                                      const ContrastSpeeds& contrasts);

/// Unlike a run's own warning, this reads the medium and allows for its contrasts.
[[nodiscard]] Stability stability_of(const Problem& problem, const MediumExtremes& medium,
                                     ProblemData& data);

}  // namespace sonotile::core::acoustic

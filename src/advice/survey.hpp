#pragma once

#include <optional>
#include <vector>

#include "advice/advice.hpp"

// Figures by which a user judges a problem before running it.

namespace sonotile {

struct Stability {
  /// With the largest speed and the smallest spacing.
  double cfl = 0;
  bool stable = false;
  /// Empty if no time step is stable, or if none up to widest_margin times dt is unstable.
  std::optional<double> largest_dt;
};
inline constexpr double widest_margin = 10;

[[nodiscard]] Stability stability_of(const Problem& problem, const MediumExtremes& medium);

/// The frequency in Hz at which the start of a source's signal is strongest. 0 for silence.
[[nodiscard]] double dominant_frequency(const Source& source, ProblemData& data, double dt);

/// The least size from `points` up that has no prime factor above 7.
[[nodiscard]] Index fast_size(Index points);

}  // namespace sonotile

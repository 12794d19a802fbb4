#pragma once

#include <vector>

#include "base/grid.hpp"

// The change in one period understates the error of a field that rings for hundreds. So the phasor
// is averaged over ever longer spans. Modes at other frequencies show as its wobble about the
// latest mean. Modes near the drive's frequency show as a drift of the means, whose fall is
// extrapolated.

namespace sonotile::core::steady {

/// What was found at the end of a span. All are shares of the peak.
struct Check {
  Range periods;
  double wobble = 0;
  /// Since the mean of the span before.
  double drift = 0;
  /// At any point of the grid, so it shows even a mode that is too small for a witness to meet.
  double unrest = 0;
};

/// The span that follows one which ended after so many periods.
[[nodiscard]] Range next_span(Index periods);

/// The weight of the phasor after `step` in the mean of the span `steps`. Most are 0.
[[nodiscard]] double weight_in_mean(Index step, Range steps, Index steps_per_period);

/// The distance of the last check's phasor from the limit, over the peak. It is 1 until the checks
/// are enough to tell.
[[nodiscard]] double estimate_error(const std::vector<Check>& checks);

}  // namespace sonotile::core::steady

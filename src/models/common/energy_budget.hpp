#pragma once

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/grid.hpp"

namespace sonotile::core {

/// How large a stable wave can be. Its size is the root of its energy, which is a norm. So a source
/// can add no more to it than the size of what it injects, whether the wave is then focused,
/// trapped in a cavity or absorbed.
struct EnergyBudget {
  /// The velocities lag the rest by half a step, so the measured size wavers about the true one.
  static constexpr double margin = 6;

  /// The most that the size can be. It is infinite until a wave that no source made is measured.
  double allowance = HUGE_VAL;
  /// The largest size that has been measured.
  double peak = 0;

  /// Takes a measurement, after the sources' injections have been added to the allowance. Returns
  /// false if the wave has blown up.
  [[nodiscard]] bool admits(double size) {
    if (!(size <= margin * allowance)) return false;
    peak = std::max(peak, size);
    // Energy that has left the grid excuses no later growth. But a wave that stays under twice its
    // peak never fails, since the size of a beating one can pass through zero.
    allowance = std::min(allowance, std::max(size, 2 * peak / margin));
    return true;
  }
  /// Throws a Divergence unless it admits a measurement that followed `done` of the run's steps.
  void require(double size, Index done, Index steps) {
    if (admits(size)) return;
    if (!std::isfinite(size))
      throw Divergence("the wave is no longer finite at step {} of {}", done, steps);
    throw Divergence(
        "the run has blown up: at step {} of {} the wave is {:.2g} times as strong as its sources "
        "can make it",
        done, steps, size / allowance);
  }

  /// Whether a batch ends with a measurement, which reads the state and the medium once.
  [[nodiscard]] static bool is_due(Range steps) {
    constexpr Index steps_between = 128;
    return steps.end / steps_between > steps.begin / steps_between;
  }
};

}  // namespace sonotile::core

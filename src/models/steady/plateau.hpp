#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "base/grid.hpp"

// Finds the steady tone in a signal: pure functions.

namespace sonotile::core::steady {

/// The least-squares fit of one tone to about a period of a signal.
struct PeriodFit {
  std::complex<float> phasor;
  /// The amplitude of a sine with as much energy as the tone leaves unexplained.
  float rest = 0;

  [[nodiscard]] float size() const { return std::hypot(std::abs(phasor), rest); }
};

/// Fits each column of some consecutive steps, whose `values` have a row for each step.
[[nodiscard]] std::vector<PeriodFit> fit_period(std::span<const float> values, Range steps,
                                                double phase_per_step);

/// Where a signal is one steady tone.
struct Plateau {
  std::complex<float> phasor;
  /// The periods from the signal's first sound to its last.
  Range sounding{};
  /// Whether the signal also pauses, or dwells on something else. Where elements cancel, it may.
  bool changes = false;
};

/// The last of the long stretches in which a signal's periods agree. Nothing if there is none, or
/// if it is not most of the signal's end. Silence before and after the signal does not count.
[[nodiscard]] std::optional<Plateau> find_plateau(std::span<const PeriodFit> periods);

/// The sum of each period's phasor times the conjugate of the one before, over the loud periods
/// that are within `gate` of that one. Its angle is how far the phase slips in a period.
[[nodiscard]] std::complex<double> phase_slip(std::span<const PeriodFit> periods, double gate);

}  // namespace sonotile::core::steady

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/common/harmonic_fit.hpp"
#include "models/common/recording.hpp"

// Steady-state results are weighted sums over the sampled steps. The weights are those of a
// least-squares fit of the harmonics and a constant, so the window need not hold whole periods.

namespace sonotile::core::acoustic {

/// The first step of the steady-state results if the user chooses none: the start of the run's last
/// four periods. Those are enough for a fit, and for telling whether the wave has settled.
[[nodiscard]] Index start_of_last_periods(const Problem& problem, double frequency);

/// Gives the values at View::first_weight.
class SampleWeights {
 public:
  /// Throws an Error if the sampled steps are too few for the frequency, or too far apart.
  SampleWeights(const Problem& problem, const Recording& recording);

  /// First the weight in a mean, then for each harmonic those in its real and imaginary parts, and
  /// then those in a witness's sums (see settling.hpp).
  [[nodiscard]] static int count(const Recording& recording);
  void fill(Index step, std::span<float> weights) const;

 private:
  struct WitnessFit {
    Range steps;
    HarmonicFit fit;
  };

  Range window_;
  Range averaged_;
  int harmonics_;
  HarmonicFit mean_;
  std::optional<HarmonicFit> tones_;
  /// The early and the late one, or none.
  std::vector<WitnessFit> witness_fits_;
};

}  // namespace sonotile::core::acoustic

#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "model/recording.hpp"

// Steady-state results are weighted sums over the sampled steps. The weights are those of a
// least-squares fit of the harmonics and a constant, so the window need not hold whole periods.

namespace sonotile::physics {

/// The fit of c[h] exp(i h phase n), for h from -harmonics to harmonics, to some steps n.
class HarmonicFit {
 public:
  /// A `damped` fit holds back the harmonics that have few steps to a period. It can then include
  /// those that alias, and more than the steps could tell apart.
  HarmonicFit(Range steps, double phase_per_step, int harmonics, bool damped);

  /// The most by which it amplifies noise, compared with a window of whole periods.
  [[nodiscard]] double amplification() const { return amplification_; }
  /// What the value at `step` is multiplied by in c[harmonic].
  [[nodiscard]] std::complex<double> weight(int harmonic, Index step) const;

 private:
  double centre_;
  double phase_per_step_;
  int harmonics_;
  /// Of the normal equations' matrix, which is real when time counts from the centre.
  std::vector<std::vector<double>> inverse_;
  double amplification_ = 0;
};

/// Gives the values at SlabView::first_weight.
class SampleWeights {
 public:
  /// Throws an Error if the sampled steps are too few for the frequency, or too far apart.
  SampleWeights(const Problem& problem, const Recording& recording);

  /// First the weight in a mean, then for each harmonic those in its real and imaginary parts.
  [[nodiscard]] static int count(const Recording& recording);
  void fill(Index step, std::span<float> weights) const;

 private:
  Range counted_;
  HarmonicFit mean_;
  std::optional<HarmonicFit> tones_;
};

}  // namespace sonotile::physics

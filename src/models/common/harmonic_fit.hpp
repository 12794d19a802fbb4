#pragma once

#include <complex>
#include <vector>

#include "base/grid.hpp"

namespace sonotile::core {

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

}  // namespace sonotile::core

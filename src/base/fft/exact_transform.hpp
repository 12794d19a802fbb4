#pragma once

#include <complex>
#include <vector>

#include "base/index.hpp"

namespace sonotile::core::fft {

using Exact = std::complex<double>;

/// A plain double-precision transform on the host, for work outside the time loop. It is slow if
/// the length has a large prime factor, and is not normalised.
class ExactTransform {
 public:
  explicit ExactTransform(Index length);

  [[nodiscard]] std::vector<Exact> forward(std::vector<Exact> points) const;
  [[nodiscard]] std::vector<Exact> inverse(std::vector<Exact> bins) const;

 private:
  std::vector<Exact> roots_;
};

}  // namespace sonotile::core::fft

#pragma once

#include <cmath>
#include <numbers>
#include <vector>

namespace sonotile::api {

inline double sinc(double x) {
  if (x == std::round(x)) return x == 0 ? 1 : 0;
  return std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// Interpolates between samples with a sinc under a Kaiser window.
struct WindowedSinc {
  /// In samples, to each side.
  int reach;
  double beta;

  [[nodiscard]] double operator()(double x) const {
    if (std::abs(x) >= reach) return 0;
    return sinc(x) * std::cyl_bessel_i(0.0, beta * std::sqrt(1 - x * x / (reach * reach))) /
           std::cyl_bessel_i(0.0, beta);
  }
};

/// That function at many points between the samples, since it is dear to work out.
class SincTable {
 public:
  explicit SincTable(WindowedSinc kernel) : values_(kernel.reach * density + 2) {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] = kernel(static_cast<double>(i) / density);
    }
  }

  /// `x` lies within the reach.
  [[nodiscard]] double operator()(double x) const {
    const double place = std::abs(x) * density;
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(values_[below], values_[below + 1], place - static_cast<double>(below));
  }

 private:
  static constexpr int density = 512;
  std::vector<double> values_;
};

/// Takes a number that rounding has moved off a whole one back to it.
inline double snapped(double x) { return std::abs(x - std::round(x)) < 1e-6 ? std::round(x) : x; }

}  // namespace sonotile::api

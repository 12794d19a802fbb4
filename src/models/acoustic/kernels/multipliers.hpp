#pragma once

#include "base/portable.hpp"

// The spectral multipliers that depend on all axes, as functions of theta^2, where
// theta = c_ref dt |k| / 2. Series are both faster and, for small angles, more accurate than a
// GPU's hardware sine, whose error would build up as phase.

namespace sonotile::core::acoustic {

/// Up to this angle the series are good to float precision. Larger ones are halved first.
inline constexpr double series_limit = 1.5;

template <typename T>
SONOTILE_INLINE T sinc_series(T angle2) {
  T sum = angle2 * (-1.0F / 39916800) + 1.0F / 362880;
  sum = sum * angle2 - 1.0F / 5040;
  sum = sum * angle2 + 1.0F / 120;
  sum = sum * angle2 - 1.0F / 6;
  return sum * angle2 + 1.0F;
}

template <typename T>
SONOTILE_INLINE T cosine_series(T angle2) {
  T sum = angle2 * (1.0F / 479001600) - 1.0F / 3628800;
  sum = sum * angle2 + 1.0F / 40320;
  sum = sum * angle2 - 1.0F / 720;
  sum = sum * angle2 + 1.0F / 24;
  sum = sum * angle2 - 0.5F;
  return sum * angle2 + 1.0F;
}

template <typename T>
struct Corrections {
  /// sin(theta) / theta
  T derivative;
  /// cos(theta)
  T source;
};

/// `halvings` brings the grid's largest angle under series_limit; usual time steps need none.
template <typename T>
SONOTILE_INLINE Corrections<T> kspace_corrections(T theta2, int halvings) {
  for (int i = 0; i < halvings; ++i) theta2 = theta2 * 0.25F;
  T sinc = sinc_series(theta2);
  T cosine = cosine_series(theta2);
  for (int i = 0; i < halvings; ++i) {
    const T sine2 = sinc * sinc * theta2;
    sinc = sinc * cosine;
    cosine = 1.0F - sine2 * 2.0F;
    theta2 = theta2 * 4.0F;
  }
  return {sinc, cosine};
}

/// theta^exponent, and 0 at theta = 0. Math supplies the back end's log2 and exp2.
template <typename Math, typename T>
SONOTILE_INLINE T fractional_power(T theta2, float exponent) {
  const T power = Math::exp2(Math::log2(theta2) * (0.5F * exponent));
  return theta2 > 0.0F ? power : T{};
}

}  // namespace sonotile::core::acoustic

#pragma once

#include "base/portable.hpp"

// The equations of heat and dose at one point or one wavenumber. T is a float, or a vector of them.
// Math supplies the back end's log2 and exp2.

namespace sonotile::core::heat {

/// In degrees Celsius. A minute at `dose_reference` is a minute of dose, and none gathers below
/// `dose_threshold`.
inline constexpr float dose_reference = 43;
inline constexpr float dose_threshold = 37;
/// In minutes.
inline constexpr float lesion_dose = 240;

template <typename T>
SONOTILE_INLINE T at_most(T value, float limit) {
  return value < limit ? value : T{} + limit;
}

template <typename T>
SONOTILE_INLINE T at_least(T value, float limit) {
  return value > limit ? value : T{} + limit;
}

/// The binary logarithm of the k-space correction (1 - exp(-x)) / x, from which both it and its
/// root follow. Below 1 a series avoids the cancellation.
template <typename Math, typename T>
SONOTILE_INLINE T log2_of_correction(T x) {
  constexpr float log2e = 1.442695041F;  // NOLINT(modernize-use-std-numbers): NVRTC has none.
  const T small = at_most(x, 1);
  const T square = small * small;
  const T series = square * ((square * (1.0F / 181440) - 1.0F / 2880) * square + 1.0F / 24);
  const T large = at_least(x, 1);
  const T direct = Math::log2(1.0F - Math::exp2(at_most(large, 32) * -log2e)) - Math::log2(large);
  return x < 1.0F ? (series - small * 0.5F) * log2e : direct;
}

/// The minutes of dose in a minute at `excess` above the reference, without the threshold. It stays
/// within the range of float32.
template <typename Math, typename T>
SONOTILE_INLINE T dose_rate(T excess) {
  return Math::exp2(at_most(at_least(excess < 0.0F ? excess + excess : excess, -120), 120));
}

/// The inverse of dose_rate.
template <typename Math, typename T>
SONOTILE_INLINE T excess_for(T rate) {
  const T exponent = Math::log2(at_least(rate, 0x1p-120F));
  return exponent < 0.0F ? exponent * 0.5F : exponent;
}

/// The temperature at the start of each repeat of a jump, as the cubic through those of the repeats
/// 0, 1, `length` and `length` + 1.
template <typename T>
class JumpCurve {
 public:
  SONOTILE_INLINE JumpCurve(T first, T first_change, T last, T last_change, float length)
      : first_(first), change_(first_change), length_(length) {
    const T slope = (last - first - first_change) * (1 / (length - 1));
    second_ = (slope - first_change) * (1 / length);
    third_ = ((last_change - slope) * (1 / length) - second_) * (1 / (length + 1));
  }

  [[nodiscard]] SONOTILE_INLINE T at(float repeat) const {
    return first_ + (change_ + (second_ + third_ * (repeat - length_)) * (repeat - 1)) * repeat;
  }

 private:
  T first_;
  T change_;
  T second_;
  T third_;
  float length_;
};

}  // namespace sonotile::core::heat

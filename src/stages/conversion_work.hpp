#pragma once

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

#include "physics/equations.hpp"
#include "stages/slab_view.hpp"

// An input field goes from its file to the back end as it is, and becomes a coefficient there.

namespace sonotile::core {

struct Conversion {
  /// The speed, the density and B/A stay as they are.
  Coefficient to = Coefficient::speed;
  float dt = 0;
  float alpha_power = 0;
  float* values = nullptr;
  Index count = 0;
  // For tau.
  MapKind speed_kind = MapKind::uniform;
  Map speed;
  const unsigned char* segments = nullptr;
  Index row_length = 1;
  /// Seeks the row of the largest value in place of the smallest.
  bool seek_largest = false;
};

namespace conversion_work {

inline constexpr long long no_suspect = 0x7fffffffffffffff;

SONOTILE_INLINE float converted(const Conversion& conversion, float value, float speed) {
  if (conversion.to == Coefficient::tau) return physics::tau(value, speed, conversion.alpha_power);
  return conversion.to >= Coefficient::velocity_step_x ? conversion.dt / value : value;
}

/// Converts the points first, first + stride, ... before `end`.
///
/// The result is least for the row that holds the smallest value, or one that is not finite. If
/// that row is valid input, all are.
SONOTILE_INLINE long long convert(const Conversion& conversion, Index first, Index end,
                                  Index stride) {
  int least = 0x7fffffff;
  Index where = first;
  for (Index i = first; i < end; i += stride) {
    const float value = conversion.values[i];
    int bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int magnitude = bits & 0x7fffffff;
    int order = (bits < 0) != conversion.seek_largest ? -magnitude : magnitude;
    if (magnitude >= 0x7f800000) order = -0x7fffffff;
    if (order < least) {
      least = order;
      where = i;
    }
    if (conversion.to < Coefficient::tau) continue;
    const float speed = conversion.to == Coefficient::tau
                            ? conversion.speed.at(conversion.speed_kind, i, conversion.segments)
                            : 0;
    conversion.values[i] = converted(conversion, value, speed);
  }
  return first < end ? least * 0x100000000LL + where / conversion.row_length : no_suspect;
}

constexpr Index suspect_row(long long suspect) { return suspect & 0xffffffff; }

}  // namespace conversion_work
}  // namespace sonotile::core

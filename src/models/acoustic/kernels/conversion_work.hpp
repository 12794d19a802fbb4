#pragma once

#include "models/acoustic/kernels/equations.hpp"
#include "models/acoustic/kernels/view.hpp"

namespace sonotile::core::acoustic {

/// An input field goes from its file to the back end as it is, and becomes a coefficient there.
struct Conversion : ItemWork {
  using Job = Conversion;
  static constexpr Index piece = 4096;

  /// The speed, the density and B/A stay as they are.
  Coefficient to = Coefficient::speed;
  float dt = 0;
  float alpha_power = 0;
  // For tau.
  MapKind speed_kind = MapKind::uniform;
  Map speed;
  const unsigned char* segments = nullptr;

  float* values = nullptr;
  Index count = 0;

  [[nodiscard]] SONOTILE_INLINE float converted(float value, float own_speed) const {
    if (to == Coefficient::tau) return tau(value, own_speed, alpha_power);
    return to >= Coefficient::velocity_step_x ? dt / value : value;
  }

  [[nodiscard]] constexpr Index items() const { return ceil_div(count, piece); }

  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    for (Index i = item * piece + lane; i < (item + 1) * piece && i < count; i += lanes) {
      values[i] =
          converted(values[i], to == Coefficient::tau ? speed.at(speed_kind, i, segments) : 0);
    }
  }
};

}  // namespace sonotile::core::acoustic

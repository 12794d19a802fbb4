#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#include "base/portable.hpp"
#include "models/common/kinds.hpp"

// The pointwise updates of a time step. T holds the values of several grid points.
//
// k-Wave splits the density by axis so that each PML can damp its own part. Elsewhere only the
// sum matters, so the state is the total density, and an axis's part inside that axis's layers.

namespace sonotile::core::acoustic {

/// `step` is dt over the staggered ambient density.
template <typename T>
SONOTILE_INLINE T next_velocity(T velocity, T damping, T step, T pressure_gradient) {
  return damping * (damping * velocity - step * pressure_gradient);
}

/// What turns a velocity gradient into one step's fall in density.
template <typename T>
SONOTILE_INLINE T compression_weight(bool nonlinear, T ambient, T density, float dt) {
  return (nonlinear ? ambient + density * 2.0F : ambient) * dt;
}

/// How much the PML changes one axis's part of the density in a step: the damped update less the
/// undamped one. These factors make it exactly 0 outside the PML.
template <typename T>
SONOTILE_INLINE T layer_loss(T part, T damping, T fall) {
  return (damping - 1.0F) * ((damping + 1.0F) * part - fall);
}

/// For the total density and for a part of it alike.
template <typename T>
SONOTILE_INLINE T next_density(T density, T fall, T loss) {
  return density - fall + loss;
}

/// A source point in Dirichlet or additive mode.
SONOTILE_INLINE float injected(SourceMode mode, float field, float signal) {
  return mode == SourceMode::dirichlet ? signal : field + signal;
}

template <typename T>
SONOTILE_INLINE T nonlinear_term(T b_on_a, T density, T ambient) {
  return b_on_a * density * density / (ambient * 2.0F);
}

/// -2 alpha c^(y - 1), from an absorption in dB / (MHz^y cm).
SONOTILE_INLINE float tau(float alpha_coeff, double speed, double y) {
  constexpr double nepers_per_metre = 11.512925464970229;
  constexpr double megahertz = 6.283185307179586e6;
  return static_cast<float>(-2 * nepers_per_metre * alpha_coeff * pow(speed / megahertz, y) /
                            speed);
}

/// `compression` is the ambient density times the velocity's divergence.
template <typename T>
SONOTILE_INLINE T stokes_term(T tau, T compression) {
  return tau * compression;
}

/// tau L1 G - eta L2 R, where eta = -tau c tan(pi y / 2) and `dispersion` is that tangent.
template <typename T>
SONOTILE_INLINE T power_law_term(T tau, T speed, float dispersion, T filtered_compression,
                                 T filtered_density) {
  return tau * (filtered_compression + speed * dispersion * filtered_density);
}

/// `density` includes the nonlinear and absorbing terms.
template <typename T>
SONOTILE_INLINE T pressure_of(T density, T speed) {
  return speed * speed * density;
}

template <typename T>
SONOTILE_INLINE T density_of(T pressure, T speed) {
  return pressure / (speed * speed);
}

/// A quantity midway through four consecutive steps.
struct Midpoint {
  /// To fourth order.
  float value;
  float first_difference;
  float third_difference;
};

SONOTILE_INLINE Midpoint midpoint(float first, float second, float third, float fourth) {
  return {(9 * (second + third) - (first + fourth)) / 16, third - second,
          (fourth - first) - 3 * (third - second)};
}

// The heating is the work that absorption's part of the pressure does on the medium, -p div(u). The
// rest of the pressure only stores energy, and the dispersion term only moves it about. The
// equation of mass gives div(u) from the density's change in time, which does not ring at sources
// and interfaces as a derivative in space would.

/// -p div(u). The k-space correction makes a wave's decay look cos(theta) as steep as it is, which
/// the third difference undoes. `slowness` is c_ref / c.
SONOTILE_INLINE float compression_power(bool nonlinear, float ambient, float slowness,
                                        float pressure, Midpoint density, float dt) {
  const float change =
      density.first_difference - density.third_difference * slowness * slowness / 8;
  const float before = density.value - density.first_difference / 2;
  return pressure * change / compression_weight(nonlinear, ambient, before, dt);
}

/// -u grad(p) along one axis. With the compression power of the whole pressure it makes -div(p u).
SONOTILE_INLINE float acceleration_power(float ambient, Midpoint velocity, float dt) {
  return ambient * velocity.value * (velocity.first_difference - velocity.third_difference / 24) /
         dt;
}

}  // namespace sonotile::core::acoustic

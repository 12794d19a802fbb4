#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#include "base/fft/complex.hpp"

// For a phasor P, L P + q P = -f, where L = sum of d/da (1/rho) d/da. Time is only a means to
// converge: the field takes steps of m p'' + gamma p' + sigma p = L p + f, whose settled
// oscillation solves that equation exactly. docs/steady-solver.md has the method. T holds the
// values of several points.

namespace sonotile::core::steady {

/// A point that is lighter than this, in kg/m^3, is air. It is held at 0, and counts as
/// `air_stand_in`, which puts the reflecting wall midway between points.
inline constexpr float air_limit = 10;
inline constexpr float air_stand_in = 100;

/// The staggered density beside a point of density `own`, if air is held. The point beyond it
/// follows from the mean.
SONOTILE_INLINE float without_air(float staggered, float own) {
  const float beyond = 2 * staggered - own;
  const bool air_beyond = beyond < air_limit && beyond > -air_limit;
  if (own >= air_limit && !air_beyond) return staggered < air_limit ? air_stand_in : staggered;
  return ((own < air_limit ? air_stand_in : own) + (beyond < air_limit ? air_stand_in : beyond)) /
         2;
}

/// How a material's properties become q, at one frequency.
struct Tuning {
  double omega = 0;
  /// beta = alpha_coeff * loss_scale * c^speed_power
  double loss_scale = 0;
  double speed_power = 1;
  /// What beta is multiplied by in the loss, and in the dispersion.
  double loss = 1;
  double dispersion = 0;

  /// k^2 / rho
  [[nodiscard]] SONOTILE_INLINE fft::Complex<double> q(double speed, double density,
                                                       double alpha_coeff) const {
    const double beta =
        alpha_coeff * loss_scale * (speed_power == 1 ? speed : pow(speed, speed_power));
    const double re = 1 - beta * dispersion;
    const double im = beta * loss;
    const double size = omega * omega / (speed * speed * density * (re * re + im * im));
    return {size * re, -size * im};
  }

  /// The power that the loss term takes from a wave, in W/m^3.
  [[nodiscard]] SONOTILE_INLINE double heat(double speed, double density, double alpha_coeff,
                                            double amplitude2) const {
    return 0 - q(speed, density, alpha_coeff).im * amplitude2 / (2 * omega);
  }
};

/// The constants of a step of w radians.
struct Pace {
  /// (2 sin(w / 2))^2
  float chord2 = 0;
  float sine = 1;
  /// The residual is filtered by F = direct + (1 - direct) Fx Fy Fz, each of which moves the share
  /// `side` to either neighbour. That flattens L's spectrum, and so allows long steps.
  float direct = 1;
  float side = 0;
  /// The share of lambda that the filter leaves, with a margin.
  float bound_share = 1;
};

/// What the update needs to know of a point.
struct Response {
  /// The root of 1 / (m + gamma / 2), and 0 where the point is held. It sets how the field settles,
  /// and not where.
  float mobility;
  float stiffness;
  /// gamma
  float friction;
};

/// `bound` is lambda. Beside a held point, the filter is cut short and does less.
SONOTILE_INLINE Response response(fft::Complex<double> q, double bound, Pace pace,
                                  bool beside_held) {
  // A little more than its own mass gives every point a spring. Without one, rounding would push
  // the mean pressure further and further.
  const double slow = 1.02 * q.re / pace.chord2;
  const double stable = pace.bound_share * (bound - q.re) / (4 - pace.chord2);
  const double mass = (slow > stable ? slow : stable) * (beside_held && pace.side > 0 ? 2 : 1);
  const double friction = 0 - q.im / pace.sine;
  return {static_cast<float>(1 / sqrt(mass + friction / 2)), static_cast<float>(q.re),
          static_cast<float>(friction)};
}

// A step is the free oscillation plus a multiple of the equation's residual. Neither the filter nor
// the rounding of the mobility can then change the field that it settles to.

template <typename T>
SONOTILE_INLINE T free_oscillation(T now, T before, Pace pace) {
  return now + (now - before - now * pace.chord2);
}

/// `push` is L p and the force.
template <typename T>
SONOTILE_INLINE T residual(T now, T before, T push, T stiffness, T friction, Pace pace) {
  return push + stiffness * now - friction * (now - before - now * (pace.chord2 / 2));
}

/// Divides a derivative by the PML's stretch, 1 + sigma (1 + 1/z) / (1 - 1/z), where z is a step's
/// advance. `gain` is 1 / (1 + sigma).
template <typename T>
SONOTILE_INLINE T stretched(T derivative, T& memory, T gain) {
  const T result = derivative * gain + memory;
  // Where sigma is tiny, the memory lasts for very many steps. In this form it takes in only
  // roundings as tiny.
  memory = memory + result * (gain * 2.0F - 2.0F);
  return result;
}

}  // namespace sonotile::core::steady

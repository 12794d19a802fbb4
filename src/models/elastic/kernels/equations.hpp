#pragma once

#include "base/portable.hpp"

// The pointwise updates of a time step. T holds the values of one or several grid points.
//
// k-Wave splits each field into parts, and damps a part strongly in its own axis's layers and
// weakly in the others. Outside its own layers every part has the same damping, which is the
// product of the weak profiles. So the state is each field's sum, and a part only inside its own
// layers.

namespace sonotile::core::elastic {

/// The update of a value that is damped for half a step before it gains `gain`, and after.
template <typename T>
SONOTILE_INLINE T damped(T value, T damping, T gain) {
  return damping * (damping * value + gain);
}

/// How much a part's own layer changes it: its update with a damping that is greater by the share
/// `excess`, less the update with `damping`. These factors make it exactly 0 outside the layer.
template <typename T>
SONOTILE_INLINE T layer_change(T part, T damping, T excess, T gain) {
  return damping * excess * ((excess + 2.0F) * damping * part + gain);
}

/// The law of Kelvin and Voigt, for one term of a stress. `gain_gradient` is the derivative of what
/// the step has added to the velocity, which is dt times the acceleration.
template <typename T>
SONOTILE_INLINE T stress_gain(T modulus, T viscosity, float dt, T velocity_gradient,
                              T gain_gradient) {
  return modulus * dt * velocity_gradient + viscosity * gain_gradient;
}

/// The lossless law.
template <typename T>
SONOTILE_INLINE T stress_gain(T modulus, float dt, T velocity_gradient) {
  return modulus * dt * velocity_gradient;
}

/// The mean compression, from the sum of the normal stresses.
template <typename T>
SONOTILE_INLINE T pressure_of(T trace, int dimensions) {
  return trace * (-1.0F / static_cast<float>(dimensions));
}

}  // namespace sonotile::core::elastic

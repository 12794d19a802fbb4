#pragma once

#include <complex>
#include <vector>

#include "models/common/problem.hpp"

namespace sonotile::core::steady {

/// Points that are driven at one frequency. A phasor P stands for Re(P exp(i omega t)).
struct Tone {
  /// The pressure, or a component of the velocity.
  Quantity quantity = Quantity::pressure;
  /// Whether the points are held at their phasors, in Pa or m/s. Otherwise those are rates that are
  /// added: to the density in kg/(m^3 s), or to the velocity in m/s^2.
  bool holds = false;
  /// Distinct positions.
  std::vector<Index> points;
  std::vector<std::complex<float>> phasors;
};

struct Drive {
  /// In Hz.
  double frequency = 0;
  std::vector<Tone> tones;
};

}  // namespace sonotile::core::steady

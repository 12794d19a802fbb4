#pragma once

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "sonotile/shot.hpp"

// The steady state of a linear medium that is driven at one frequency. A phasor P stands for
// Re(P exp(i omega t)).

namespace sonotile {

using Phasors = std::vector<std::complex<double>>;

struct PhasorSource {
  Where where;
  /// In Pa or m/s: one for all elements or points, or one for each.
  Phasors phasors;
  /// A delay turns an element's phase back. The two additive modes are the same.
  Playback playback{};
  /// Empty for a pressure. Otherwise it drives the velocity along this axis, from 0.
  std::optional<int> velocity_axis{};
};

struct SteadyOptions {
  /// Of the largest error in the field, over its peak.
  double tolerance = 1e-3;
  /// Empty goes on for as long as the error falls, and throws if it stops falling. With a limit, a
  /// field that has not settled comes with a warning.
  std::optional<Index> max_periods;
  /// Whether the results stay on the GPU, if there is one.
  bool on_device = false;
};

struct SONOTILE_API SteadyField {
  /// The mean phasor on each element, or the phasor at each point of a mask.
  [[nodiscard]] Phasors at(const Where& where) const;

  Grid grid;
  /// The real and imaginary parts on the padded grid, which the weights of an element may reach.
  std::array<Field, 2> padded;
  /// In Pa. Its shape is 2 and then the grid's, so its values lie as those of std::complex<float>.
  Field p{};
  /// What absorption deposits, in W/m^3.
  Field heat{};
  /// |p|^2 / (2 rho c), in W/m^2.
  Field intensity{};
  Index periods = 0;
  /// An estimate of the largest error in `p`, over its peak.
  double error = 0;
  std::vector<std::string> warnings{};
  double stepping_seconds = 0;
};

}  // namespace sonotile

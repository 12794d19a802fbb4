#pragma once

#include <array>
#include <complex>
#include <vector>

#include "models/common/streams.hpp"
#include "models/steady/drive.hpp"
#include "models/steady/kernels/view.hpp"

// The constants of the iteration, worked out on the host in double precision.

namespace sonotile::core::steady {

/// What a loaded medium depends on. Drives with equal schemes can share one.
struct Scheme {
  double frequency = 0;
  /// False if the wave is meant to travel in a gas.
  bool holds_air = true;
  /// The median speed outside held air.
  double usual_speed = 0;
  /// Whether the residual is filtered. That is stable in every medium that has been tried, and
  /// without it the steps are stable in any.
  bool filtered = true;
  bool drives_velocity = false;
  /// By Quantity, the points at which it is held.
  std::array<std::vector<Index>, fluid_quantity_count> held;

  // These follow from the rest.
  Index steps_per_period = 0;
  /// How many periods the drive takes to set in.
  Index ramp_periods = 0;
  /// After so many, a wave has also crossed the grid from corner to corner.
  Index crossed_periods = 0;
  float bound_share = 1;

  bool operator==(const Scheme&) const = default;

  [[nodiscard]] double omega() const;
  /// w
  [[nodiscard]] double step_angle() const;
  [[nodiscard]] Pace pace() const;
  /// exp(i w step), times the ramp with which the drive sets in.
  [[nodiscard]] std::complex<double> drive_turn(Index step) const;
  /// The same once the drive has set in. Before that, it adds up to no net mass.
  [[nodiscard]] std::complex<double> force_turn(Index step) const;
  /// The phasor times `factor`, after so many steps.
  [[nodiscard]] Combination phasor_after(Index steps, std::complex<double> factor = 1) const;
};

/// Throws an Error for a medium or a grid that has no steady state of this kind.
void require_linear_fluid(const Problem& problem);

/// Throws an Error unless the speed at this position leaves two points to a wavelength.
void require_resolved_at(const Grid& grid, double frequency, double speed, Index position);
/// Checks that at every point but held air, on the host. Loading a medium does so on its back end.
void require_resolved_everywhere(const Problem& problem, ProblemData& data, const Scheme& scheme);

/// Reads a sample of the medium, and its density at the sources.
[[nodiscard]] Scheme scheme_of(const Problem& problem, ProblemData& data, const Drive& drive);

[[nodiscard]] Scheme without_filter(const Grid& grid, Scheme scheme);

[[nodiscard]] Tuning tuning_of(const Medium& medium, double frequency);

/// By Operator, with the transforms' normalisation.
[[nodiscard]] std::array<std::vector<Bin>, operator_count> operators_along(const Axis& axis);

[[nodiscard]] inline Bin bin_of(std::complex<double> value) {
  return {static_cast<float>(value.real()), static_cast<float>(value.imag())};
}

}  // namespace sonotile::core::steady

#include "models/steady/scheme.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "engine/field_loader.hpp"
#include "engine/spectrum.hpp"
#include "models/common/bulk.hpp"

namespace sonotile::core::steady {
namespace {

using std::numbers::pi;

// Pace::direct and Pace::side.
constexpr double direct_share = 0.05;
constexpr double side_share = 0.22;

double real(Index count) { return static_cast<double>(count); }

/// Whole rows, spread evenly, with up to about 2^15 points in all.
std::vector<Index> sample_of(const Grid& grid) {
  const Index length = grid.axes[0].points;
  const Index rows = std::min<Index>(grid.rows(), 256);
  const auto stride = ceil_div<Index>(length * rows, Index{1} << 15);
  std::vector<Index> positions;
  for (Index i = 0; i < rows; ++i) {
    // The golden ratio keeps the rows from falling in one plane.
    const double share = std::fmod(real(i) * std::numbers::phi, 1);
    const Index row = rows == grid.rows() ? i : static_cast<Index>(share * real(grid.rows()));
    for (Index x = i % stride; x < length; x += stride) positions.push_back(row * length + x);
  }
  return positions;
}

bool is_mostly_in_air(const Problem& problem, ProblemData& data, const Drive& drive) {
  // Tones differ in their units, so each has one vote.
  double votes = 0;
  for (const Tone& tone : drive.tones) {
    const std::vector<float> densities = values_at(problem, data, InputField::density, tone.points);
    const std::vector<float> speeds =
        values_at(problem, data, InputField::sound_speed, tone.points);
    // An added tone has been scaled by the speed, which must not make its points in air count more.
    const double power = tone.holds ? 0 : tone.quantity == Quantity::pressure ? 1 : -1;
    double in_air = 0;
    double total = 0;
    for (std::size_t i = 0; i < densities.size(); ++i) {
      const double strength = std::abs(tone.phasors[i]) * std::pow(double{speeds[i]}, power);
      total += strength;
      if (densities[i] < air_limit) in_air += strength;
    }
    if (total > 0) votes += in_air / total - 0.5;
  }
  return votes > 0;
}

double median_speed(const Problem& problem, ProblemData& data, const Drive& drive, bool holds_air) {
  std::vector<float> speeds;
  const auto add = [&](const std::vector<Index>& positions, bool with_air) {
    const std::vector<float> own = values_at(problem, data, InputField::sound_speed, positions);
    const std::vector<float> densities = values_at(problem, data, InputField::density, positions);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (with_air || densities[i] >= air_limit) speeds.push_back(own[i]);
    }
  };
  add(sample_of(problem.grid), !holds_air);
  // A drop of liquid in air may escape the sample.
  for (const Tone& tone : drive.tones) {
    if (speeds.empty()) add(tone.points, !holds_air);
  }
  if (speeds.empty()) add({0}, true);
  const auto middle = speeds.begin() + std::ssize(speeds) / 2;
  std::ranges::nth_element(speeds, middle);
  return *middle;
}

/// The magnitudes of a divergence's stencil, by distance from 0 up.
std::vector<double> stencil_magnitudes(const Axis& axis) {
  std::vector<double> stencil(axis.points);
  for (Index j = 0; axis.points > 1 && j < axis.points; ++j) {
    // The derivative of the periodic sinc, midway between two of its zeros.
    const double angle = pi * (real(j) - 0.5) / real(axis.points);
    const double bend = axis.points % 2 == 0 ? 1 : std::abs(std::cos(angle));
    stencil[j] = pi * bend / (axis.spacing * std::pow(real(axis.points) * std::sin(angle), 2));
  }
  return stencil;
}

std::vector<Bin> bound_along(const Axis& axis) {
  const std::vector<double> stencil = stencil_magnitudes(axis);
  double sum = 0;
  for (const double weight : stencil) sum += weight;
  // A long stencil's far weights are lumped into its first, so that this takes linear time. They
  // are under 0.1% of the sum, which the mass's margin covers.
  constexpr Index reach = 512;
  std::vector<Bin> table(axis.points);
  for (Index bin = 0; bin < axis.points; ++bin) {
    const std::complex<double> turn = std::polar(1.0, -2 * pi * real(bin) / real(axis.points));
    const Index count = std::min(axis.points, 2 * reach);
    Index j = 1 - count / 2;
    std::complex<double> wave = std::pow(turn, real(j));
    std::complex<double> value;
    double rest = sum;
    for (const Index end = j + count; j < end; ++j, wave *= turn) {
      const double weight = stencil[(j + axis.points) % axis.points];
      value += weight * wave;
      rest -= weight;
    }
    table[bin] = bin_of(sum * (value + rest));
  }
  return table;
}

double points_per_wavelength(const Grid& grid, double frequency, double speed) {
  double spacing = 0;
  for (const Axis& axis : grid.axes) {
    if (axis.points > 1) spacing = std::max<double>(spacing, axis.spacing);
  }
  return speed / (frequency * spacing);
}

void require_resolved(const Grid& grid, double frequency, double speed, const std::string& where) {
  const double points = points_per_wavelength(grid, frequency, speed);
  // The margin is for spacings that were rounded to float32.
  if (points > 2 * (1 - 1e-6)) return;
  throw Error(
      "the frequency of {:g} Hz leaves {:.3g} points to a wavelength {}, where the speed is {:.5g} "
      "m/s, and it needs at least 2; refine the grid, or lower the frequency{}",
      frequency, points, where, speed,
      speed < 400 ? ", and note that air reflects only if most of the source lies outside it" : "");
}

/// What the filter along one axis multiplies a wave by, whose phase turns so far in a cell.
double blend_factor(double angle) { return 1 - 2 * side_share * (1 - std::cos(angle)); }

/// The largest F(k) (|k|^2 - k0^2) on the grid.
double largest_filtered(const Grid& grid, double k0, bool filtered) {
  struct Wave {
    double k2;
    double factor;
  };
  constexpr int parts = 24;
  std::vector<Wave> waves{{0, 1}};
  for (const Axis& axis : grid.axes) {
    for (const Wave across : std::vector(waves)) {
      for (int part = 1; axis.points > 1 && part <= parts; ++part) {
        const double angle = pi * part / parts;
        waves.push_back(
            {across.k2 + std::pow(angle / axis.spacing, 2), across.factor * blend_factor(angle)});
      }
    }
  }
  double largest = 0;
  for (const auto [k2, factor] : waves) {
    largest = std::max(
        largest, (k2 - k0 * k0) * (filtered ? direct_share + (1 - direct_share) * factor : 1));
  }
  return largest;
}

/// The steps are as long as they can be while the usual material needs no more mass than its own.
void set_steps(const Grid& grid, Scheme& scheme) {
  constexpr double fewest_steps = 4;
  constexpr double most_steps = 1 << 16;
  const double k0 = scheme.omega() / scheme.usual_speed;
  const double whole = largest_filtered(grid, k0, false);
  const double largest = scheme.filtered ? 1.25 * largest_filtered(grid, k0, true) : 1.01 * whole;
  const double steps = pi / std::atan2(k0, std::sqrt(largest));
  if (steps > most_steps) {
    throw Error(
        "the frequency of {:g} Hz is so low for this grid that a period would take {:.3g} steps; "
        "give it in Hz, or coarsen the grid",
        scheme.frequency, steps);
  }
  scheme.steps_per_period = static_cast<Index>(std::max(fewest_steps, std::ceil(steps)));
  scheme.bound_share = static_cast<float>(whole > 0 ? largest / whole : 1.25);

  double diagonal = 0;
  double slowing = 1;
  for (const Axis& axis : grid.axes) {
    diagonal = std::hypot(diagonal, real(axis.points - 1 - 2 * axis.pml_size) * axis.spacing);
    if (scheme.filtered && axis.points > 1)
      slowing = std::min(slowing, blend_factor(k0 * axis.spacing));
  }
  // On a coarse grid the filter slows the wave itself, and a short ramp would leave slower ones.
  scheme.ramp_periods = slowing > 0.7 ? 10 : 25;
  const double cycles_per_period =
      slowing * std::tan(scheme.step_angle() / 2) / (scheme.step_angle() / 2);
  scheme.crossed_periods =
      scheme.ramp_periods + static_cast<Index>(diagonal * k0 / (2 * pi * cycles_per_period));
}

}  // namespace

double Scheme::omega() const { return 2 * pi * frequency; }
double Scheme::step_angle() const { return 2 * pi / real(steps_per_period); }

Pace Scheme::pace() const {
  return {static_cast<float>(std::pow(2 * std::sin(step_angle() / 2), 2)),
          static_cast<float>(std::sin(step_angle())),
          static_cast<float>(filtered ? direct_share : 1),
          static_cast<float>(filtered ? side_share : 0), bound_share};
}

std::complex<double> Scheme::drive_turn(Index step) const {
  // The ramp's slope is sin^4, over whole periods. It hardly excites other frequencies, some of
  // which do not travel and so would never reach the PML.
  const double share = std::clamp(real(step) / real(ramp_periods * steps_per_period), 0.0, 1.0);
  const double ramp =
      share < 1 ? share - (8 * std::sin(2 * pi * share) - std::sin(4 * pi * share)) / (12 * pi) : 1;
  return ramp * std::polar(1.0, step_angle() * real(step % steps_per_period));
}

std::complex<double> Scheme::force_turn(Index step) const {
  return (drive_turn(step + 1) - drive_turn(step - 1)) /
         std::complex(0.0, 2 * std::sin(step_angle()));
}

Combination Scheme::phasor_after(Index steps, std::complex<double> factor) const {
  const double w = step_angle();
  factor *= std::polar(1.0, -w * real(steps % steps_per_period));
  Combination phasor;
  phasor.weights[pressure_at(steps)] = bin_of(factor * std::complex(1.0, -1 / std::tan(w)));
  phasor.weights[pressure_at(steps + 1)] = bin_of(factor * std::complex(0.0, 1 / std::sin(w)));
  return phasor;
}

void require_linear_fluid(const Problem& problem) {
  const auto refuse = [](const char* what, const char* remedy) {
    throw Error("the steady-state solver cannot run {}; {}", what, remedy);
  };
  if (problem.medium.nonlinear) refuse("a nonlinear medium", "leave out BonA, or step in time");
  if (problem.initial_pressure)
    refuse("an initial pressure, which has no steady state", "step in time");
  if (problem.grid.axisymmetric()) refuse("an axisymmetric grid", "use a 3D one, or step in time");
  if (problem.grid.stretched()) refuse("a nonuniform grid", "step in time");
}

void require_resolved_at(const Grid& grid, double frequency, double speed, Index position) {
  const Index row = position / grid.axes[0].points;
  std::vector<Index> place{position % grid.axes[0].points, row % grid.axes[1].points,
                           row / grid.axes[1].points};
  place.resize(grid.dimensions());
  require_resolved(grid, frequency, speed,
                   "at " + setting("point", formatted("{}", fmt::join(place, ", "))));
}

void require_resolved_everywhere(const Problem& problem, ProblemData& data, const Scheme& scheme) {
  const Grid& grid = problem.grid;
  std::pair<float, Index> slowest{HUGE_VALF, 0};
  for (Index first = 0; first < grid.rows(); first += rows_per_piece(grid)) {
    const Range rows{first, std::min(grid.rows(), first + rows_per_piece(grid))};
    const std::vector<float> speeds = read_rows(problem, data, InputField::sound_speed, rows);
    const std::vector<float> densities = read_rows(problem, data, InputField::density, rows);
    for (Index i = 0; i < std::ssize(speeds); ++i) {
      if (scheme.holds_air && densities[i] < air_limit) continue;
      slowest = std::min(slowest, {speeds[i], first * grid.axes[0].points + i});
    }
  }
  require_resolved_at(grid, scheme.frequency, slowest.first, slowest.second);
}

Scheme scheme_of(const Problem& problem, ProblemData& data, const Drive& drive) {
  require_linear_fluid(problem);
  Scheme scheme{.frequency = drive.frequency, .holds_air = !is_mostly_in_air(problem, data, drive)};
  scheme.usual_speed = median_speed(problem, data, drive, scheme.holds_air);
  require_resolved(problem.grid, drive.frequency, scheme.usual_speed, "in most of the grid");
  // On a coarser grid, the filter would slow the wave by more than it saves.
  scheme.filtered = points_per_wavelength(problem.grid, drive.frequency, scheme.usual_speed) > 3.8;

  set_steps(problem.grid, scheme);
  for (const Tone& tone : drive.tones) {
    if (tone.quantity != Quantity::pressure) scheme.drives_velocity = true;
    if (tone.holds)
      std::ranges::copy(tone.points, std::back_inserter(scheme.held.at(ordinal(tone.quantity))));
  }
  return scheme;
}

Scheme without_filter(const Grid& grid, Scheme scheme) {
  scheme.filtered = false;
  set_steps(grid, scheme);
  return scheme;
}

Tuning tuning_of(const Medium& medium, double frequency) {
  Tuning tuning{.omega = 2 * pi * frequency};
  if (medium.absorption == Absorption::none || medium.absorbs_nothing) return tuning;
  const double y = medium.alpha_power;
  constexpr double nepers_per_metre = 100 * std::numbers::ln10 / 20;
  const double twice_alpha = 2 * nepers_per_metre * std::pow(2e6 * pi, -y);
  if (medium.absorption == Absorption::stokes) {
    tuning.loss_scale = twice_alpha * tuning.omega;
    tuning.speed_power = y - 1;
  } else {
    tuning.loss_scale = twice_alpha * std::pow(tuning.omega, y - 1);
    if (medium.alpha_mode != AlphaMode::no_dispersion && y != 2)
      tuning.dispersion = std::tan(pi * y / 2);
  }
  if (medium.alpha_mode == AlphaMode::no_absorption) tuning.loss = 0;
  return tuning;
}

std::array<std::vector<Bin>, operator_count> operators_along(const Axis& axis) {
  const Spectrum line{axis.points, axis.spacing};
  std::array<std::vector<Bin>, operator_count> tables{std::vector(axis.points, Bin{1, 0}),
                                                      derivative(line, 0.5), derivative(line, -0.5),
                                                      half_cell_shift(line), bound_along(axis)};
  for (Index bin = 0; bin < axis.points; ++bin) {
    tables.at(ordinal(Operator::blend))
        .push_back(bin_of(blend_factor(2 * pi * real(bin) / real(axis.points))));
  }
  for (std::vector<Bin>& table : tables) {
    for (Bin& value : table)
      value = bin_of(std::complex<double>(value.re, value.im) / real(axis.points));
  }
  return tables;
}

}  // namespace sonotile::core::steady

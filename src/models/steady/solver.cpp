#include "models/steady/solver.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "models/steady/error_estimate.hpp"
#include "models/steady/layout.hpp"
#include "models/steady/medium.hpp"

namespace sonotile::core::steady {
namespace {

/// An error that so many periods have not halved will not reach the tolerance.
constexpr Index patience = 2000;
/// Once the drive has set in, only an unstable mode strays so far from the free oscillation.
constexpr double most_unrest = 0.2;

/// Turns a tone's phasors into those that the kernels add or hold: a force for an added pressure,
/// and for a held velocity the acceleration that makes it.
Tone for_kernels(Tone tone, const Problem& problem, ProblemData& data, double omega) {
  const bool of_pressure = tone.quantity == Quantity::pressure;
  if (of_pressure == tone.holds) return tone;
  const std::vector<float> densities =
      of_pressure ? values_at(problem, data, InputField::density, tone.points)
                  : std::vector<float>(tone.points.size(), 1);
  for (std::size_t i = 0; i < densities.size(); ++i) {
    tone.phasors[i] *= std::complex(0.0F, static_cast<float>(omega / densities[i]));
  }
  return tone;
}

}  // namespace

Solver::Solver(const Problem& problem, ProblemData& data, Scheme scheme, Team team,
               ThreadPool& pool)
    : problem_(problem), scheme_(std::move(scheme)), team_(std::move(team)), pool_(pool) {
  load(data);
}

void Solver::load(ProblemData& data) {
  slabs_.reset();
  load_medium(problem_, data, scheme_, slabs_.emplace(problem_, scheme_, team_, pool_));
}

bool Solver::serves(const Scheme& scheme) const {
  return scheme_ == (scheme_.filtered ? scheme : without_filter(problem_.grid, scheme));
}

void Solver::start(const Drive& drive, ProblemData& data, const Goal& goal) {
  slabs_->stepper().finish();
  slabs_->ranks().together([&] {
    std::vector<Tone> tones;
    tones.reserve(drive.tones.size());
    for (const Tone& tone : drive.tones)
      tones.push_back(for_kernels(tone, problem_, data, scheme_.omega()));
    // What is held replaces what is added.
    std::ranges::stable_sort(tones, {}, &Tone::holds);
    for (Slab& slab : slabs_->own()) {
      slab.set_tones(tones);
      slab.set_witnesses(goal.positions.empty()
                             ? witnesses_in(problem_.grid, slab.rows())
                             : local_points(problem_.grid, goal.positions, slab.rows()).positions);
    }
  });
  if (scheme_.drives_velocity) spread_forces();
  for (const Slab& slab : slabs_->own()) slab.reset();
  steps_ = 0;
}

void Solver::add_velocity_sources(int axis, std::complex<double> factor) const {
  for (const Slab& slab : slabs_->own()) {
    for (const Slab::OwnTone& tone : slab.tones()) {
      if (tone.quantity != velocity_along(axis)) continue;
      slab.run(kernels.scatter, {{}, tone.points, term_field, bin_of(factor), !tone.holds});
    }
  }
}

/// A velocity source S acts on the pressure as the force -div(S), which reaches along whole lines.
void Solver::spread_forces() const {
  for (int part = 0; part < 2; ++part) {
    for (const Slab& slab : slabs_->own())
      slab.backend().fill(slab.view().force[part], slab.view().points, 0);
    for (int axis = 0; axis < problem_.grid.dimensions(); ++axis) {
      for (const Slab& slab : slabs_->own()) slab.clear(term_field);
      add_velocity_sources(axis, part == 0 ? std::complex(-1.0) : std::complex(0.0, 1.0));
      slabs_->transform_term(
          axis, {.buoyancy = AxisJob::Buoyancy::left_out, .first = Operator::identity});
      for (const Slab& slab : slabs_->own()) {
        slab.run(kernels.extract, {{}, Extract::Form::added_term, {}, 1, slab.view().force[part]});
      }
    }
  }
}

void Solver::scatter_pressures(bool held, int field, std::complex<double> turn) const {
  for (const Slab& slab : slabs_->own()) {
    for (const Slab::OwnTone& tone : slab.tones()) {
      if (tone.quantity != Quantity::pressure || tone.holds != held) continue;
      slab.run(kernels.scatter, {{}, tone.points, field, bin_of(turn), !held});
    }
  }
}

void Solver::step(Index number) const {
  const std::complex<double> force_turn = scheme_.force_turn(number);
  slabs_->stepper().run(std::array{SlabSet::pencil_stage(number)});
  scatter_pressures(false, term_field, force_turn);
  slabs_->stepper().run(std::array{slabs_->plane_stage(number, bin_of(force_turn))});
  if (scheme_.filtered) slabs_->stepper().run(SlabSet::filter_stages(number));
  scatter_pressures(true, pressure_at(number + 1), scheme_.drive_turn(number + 1));
}

bool Solver::advance(Range steps, Outcome& so_far, const Observer& observe) {
  const Index batch_steps =
      steps_per_batch(problem_.grid, 0, slabs_->own().front().backend().preferences());
  bool goes_on = true;
  const TimeLoop loop{
      .batch_steps = [&](Index /*step*/) { return batch_steps; },
      .queue =
          [&](const Batch& batch) {
            for (Index number = batch.steps.begin; number < batch.steps.end; ++number) {
              const double weight = weight_in_mean(number, steps, scheme_.steps_per_period);
              if (weight > 0) slabs_->run(kernels.average, scheme_.phasor_after(number, weight));
              step(number);
            }
            for (const Slab& slab : slabs_->own()) slab.buffers().fetch(batch, false);
          },
      .collect =
          [&](const Batch& batch) {
            (void)slabs_->stepper().first_bad_step(batch);
            so_far.periods = batch.steps.end / scheme_.steps_per_period;
            goes_on = goes_on && observe(so_far);
            return goes_on;
          }};
  steps_ = loop.advance(steps);
  return goes_on;
}

Outcome Solver::solve(const Drive& drive, ProblemData& data, const Goal& goal,
                      const Observer& observe) {
  for (;;) {
    start(drive, data, goal);
    if (const std::optional<Outcome> outcome = iterate(goal, observe)) return *outcome;
    if (!scheme_.filtered) {
      throw Divergence(
          "the steady-state iteration has blown up; a source may be beyond the range of float32, "
          "or the PML too thin or strong for the medium in it");
    }
    scheme_ = without_filter(problem_.grid, scheme_);
    load(data);
  }
}

std::optional<Outcome> Solver::iterate(const Goal& goal, const Observer& observe) {
  std::vector<Check> checks;
  Outcome outcome;
  Outcome last_halved{.error = HUGE_VAL};
  for (Range span{0, scheme_.ramp_periods};; span = next_span(span.end)) {
    // A span ends where the field may first count as settled, and where it has to stop. Neither is
    // much shorter than the one before.
    if (span.begin < scheme_.crossed_periods &&
        span.end + span.size() / 2 >= scheme_.crossed_periods && span.begin > 0) {
      span.end = scheme_.crossed_periods;
    }
    const bool is_last = goal.max_periods && span.end + span.size() / 2 >= *goal.max_periods;
    if (is_last) span.end = *goal.max_periods;
    const Index period = span.end;
    if (!advance({steps_, period * scheme_.steps_per_period}, outcome, observe)) return outcome;

    const Reading reading = slabs_->read({{}, false, false, pressure()});
    const auto share = [](double square, double whole) {
      return square > 0 ? std::sqrt(square / whole) : 0;
    };
    const double peak = goal.positions.empty() ? reading.peak : reading.witness_peak;
    checks.push_back({span, share(reading.wobble, peak), share(reading.drift, peak),
                      share(reading.unrest, reading.peak)});
    if (reading.peak >= TakeReading::overflow) return std::nullopt;
    if (scheme_.filtered && period > scheme_.ramp_periods && checks.back().unrest > most_unrest)
      return std::nullopt;
    outcome = {period, estimate_error(checks)};
    // A faint wave that has not yet crossed the grid may still come to a focus.
    outcome.settled = outcome.error <= goal.largest_error() && period >= scheme_.crossed_periods;
    if (outcome.settled || is_last) return outcome;

    if (outcome.error <= last_halved.error / 2 || period < scheme_.crossed_periods)
      last_halved = outcome;
    if (goal.max_periods || period - last_halved.periods < patience) continue;
    throw Unsettled(
        "the field has not settled: after {} periods its error is about {:.2g} of its peak, and "
        "the last {} have not halved that; add absorption or a PML to a cavity that rings, refine "
        "a grid with under 4 points to the shortest wavelength, raise {}, or give {} to get the "
        "field as it is",
        period, outcome.error, period - last_halved.periods, setting("tolerance"),
        setting("max_periods"));
  }
}

void Solver::make_part(Quantity quantity, std::complex<double> factor, bool unstaggered) const {
  // i omega u = S - (1 / rho) grad p
  const bool of_pressure = quantity == Quantity::pressure;
  if (!of_pressure) factor /= std::complex(0.0, scheme_.omega());
  for (const Slab& slab : slabs_->own()) slab.clear(term_field);
  slabs_->run(kernels.extract,
              {{}, Extract::Form::real_rows, pressure(of_pressure ? factor : -factor)});
  if (of_pressure) return;
  const int axis = ordinal(quantity) - 1;
  slabs_->transform_term(axis, {.second = Operator::identity});
  add_velocity_sources(axis, factor);
  if (!unstaggered) return;
  slabs_->transform_term(axis, {.buoyancy = AxisJob::Buoyancy::left_out,
                                .first = Operator::identity,
                                .second = Operator::unstagger});
}

}  // namespace sonotile::core::steady

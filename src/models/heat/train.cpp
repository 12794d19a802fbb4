#include "models/heat/train.hpp"

#include <algorithm>

#include "engine/root_work.hpp"
#include "models/heat/chebyshev_terms.hpp"

namespace sonotile::core::heat {
namespace {

constexpr Index most_samples = 48;
/// A Chebyshev term's squares exceed those of the first by no more than the contrast of the heat
/// capacity, unless an eigenvalue lies outside the interval.
constexpr double most_growth = 100;
constexpr Index substeps_between_reports = 32;

}  // namespace

Solver::TrainRun::TrainRun(Solver& solver, Index part, Index step, const SeriesSink& sink,
                           const Observer& observe)
    : solver_(solver),
      slabs_(solver.slabs_),
      train_(solver.trains_.at(part)),
      period_(solver.problem_.protocol.parts()[part].period),
      first_step_(step - train_.nodes.front() * period_),
      sink_(sink),
      observe_(observe) {}

Index Solver::TrainRun::run() {
  slabs_.assign(Array::carried_rise, {{{Array::carried_rise}, {Array::rise}}});
  slabs_.assign(Array::carried_dose, {{{Array::carried_dose}, {Array::dose}}});
  Index repeat = train_.nodes.front();
  step_node(repeat, 0);
  for (const Index next : std::span(train_.nodes).subspan(1)) {
    if (!jump(repeat, next - repeat)) break;
    step_node(next, next - repeat);
    repeat = next;
  }
  return steps_of(repeat).end;
}

/// The carried rise holds the temperature, so that the rise becomes the repeat's change, unrounded.
void Solver::TrainRun::step_node(Index repeat, Index length) {
  slabs_.fill(Array::rise, 0);
  slabs_.fill(Array::dose, 0);
  slabs_.fill(Array::repeat_peak, -largest_float);
  solver_.resume();
  NodeSamples own;
  solver_.step_through(
      steps_of(repeat), StepKind::node,
      [&](Range /*steps*/, std::span<const float> values) {
        own.series.insert(own.series.end(), values.begin(), values.end());
      },
      [&](Index done) {
        observe_(done);
        return true;
      });
  slabs_.run(PlaneStage{.call = {kernels.close_node,
                                 {static_cast<float>(length),
                                  static_cast<int>(std::clamp<Index>(length - 1, 0, most_samples)),
                                  static_cast<float>(train_.seconds / 60), solver_.base_}}});
  if (slabs_.sensors() == 0) return;
  own.start = slabs_.at_sensors(Array::node_start);
  own.change = slabs_.at_sensors(Array::node_change);
  on_root(slabs_.ranks(), [&] {
    write_skipped(repeat - length, length, own);
    sink_(steps_of(repeat), own.series);
  });
  last_ = std::move(own);
}

bool Solver::TrainRun::jump(Index from, Index length) {
  const std::vector<double> series = jump_series(length, train_.lowest);
  const Range steps = steps_of(from);
  ChebyshevTerms terms(slabs_, train_.lowest, Array::repeat_peak);
  // The terms are summed apart from the temperature, which would round each of them.
  slabs_.assign(Array::carried_rise, {{{terms.latest(), static_cast<float>(series[0])}}});
  Index reported = solver_.work_;
  for (Index degree = 1; degree < std::ssize(series); ++degree) {
    terms.raise_degree([&] {
      for (Index step = steps.begin; step < steps.end; ++step) {
        solver_.queue_step(step, StepKind::free);
        if (solver_.work_ - reported < substeps_between_reports) continue;
        reported = solver_.work_;
        slabs_.stepper().finish();
        observe_(steps.end + (length - 1) * degree / std::ssize(series) * period_);
      }
    });
    slabs_.assign(Array::carried_rise,
                  {{{Array::carried_rise}, {terms.latest(), static_cast<float>(series[degree])}}});
  }

  const auto squares = [&](Array array) {
    return slabs_.measure({{{array}}}, slabs_.domain().grid()).squares;
  };
  if (squares(terms.latest()) <= most_growth * squares(Array::node_change)) {
    slabs_.assign(Array::carried_rise, {{{Array::carried_rise}, {Array::node_start}}});
    return true;
  }
  slabs_.stepper().finish();
  for (const Slab& slab : slabs_.own()) slab.buffers().reset();
  slabs_.copy(Array::carried_rise, Array::node_start);
  slabs_.copy(Array::rise, Array::node_change);
  slabs_.fill(Array::dose, 0);
  solver_.resume();
  return false;
}

/// Each step lies above its repeat's start by an offset that changes linearly from node to node.
void Solver::TrainRun::write_skipped(Index from, Index length, const NodeSamples& next) const {
  const std::size_t sensors = next.start.size();
  std::vector<float> rows(next.series.size());
  for (Index repeat = 1; repeat < length; ++repeat) {
    const float share = static_cast<float>(repeat) / static_cast<float>(length);
    for (std::size_t sensor = 0; sensor < sensors; ++sensor) {
      const float start = JumpCurve(last_.start[sensor], last_.change[sensor], next.start[sensor],
                                    next.change[sensor], static_cast<float>(length))
                              .at(static_cast<float>(repeat));
      for (std::size_t i = sensor; i < rows.size(); i += sensors) {
        rows[i] = start + (last_.series[i] - last_.start[sensor]) * (1 - share) +
                  (next.series[i] - next.start[sensor]) * share;
      }
    }
    sink_(steps_of(from + repeat), rows);
  }
}

}  // namespace sonotile::core::heat

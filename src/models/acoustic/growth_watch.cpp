#include "models/acoustic/growth_watch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "models/acoustic/kernels/energy_work.hpp"

namespace sonotile::core::acoustic {
namespace {

/// A measurement reads the state and the medium once, which takes about an eighth of a step.
constexpr Index steps_between_measurements = 128;

}  // namespace

GrowthWatch::GrowthWatch(const Problem& problem, std::deque<Slab>& slabs, ferry::Communicator ranks)
    : problem_(problem), slabs_(slabs), ranks_(std::move(ranks)), injections_(slabs.size()) {
  if (!problem.initial_pressure) budget_.allowance = 0;
}

void GrowthWatch::count_injections(const Batch& batch) {
  for (std::size_t local = 0; local < slabs_.size(); ++local) {
    for (Index step = batch.steps.begin; step < batch.steps.end; ++step) {
      BySource& squares = injections_[local].squares.emplace_back();
      for (const Source& source : problem_.sources) {
        if (step >= source.steps) continue;
        squares.at(ordinal(source.kind)) = slabs_[local].injected_squares(batch, step, source);
      }
    }
  }
  counted_end_ = batch.steps.end;
}

bool GrowthWatch::is_due(const Batch& batch) const {
  return (problem_.initial_pressure && batch.steps.begin == 0) ||
         batch.steps.end / steps_between_measurements >
             batch.steps.begin / steps_between_measurements;
}

void GrowthWatch::measure() {
  for (Slab& slab : slabs_) slab.measure_energy({.weighs_sources = !sources_weighed_});
  sources_weighed_ = true;
}

double GrowthWatch::take_injections(Index end) {
  const Index count = std::ssize(injections_.front().squares) - (counted_end_ - end);
  std::vector<double> energies(count);
  for (auto& [squares, weights] : injections_) {
    for (double& energy : energies) {
      energy = std::inner_product(weights.begin(), weights.end(), squares.front().begin(), energy);
      squares.pop_front();
    }
  }
  const std::vector<double> by_rank = ranks_.gather_values<double>(energies);
  std::ranges::fill(energies, 0);
  for (std::size_t i = 0; i < by_rank.size(); ++i) energies[i % count] += by_rank[i];
  return std::transform_reduce(energies.begin(), energies.end(), 0.0, std::plus(),
                               [](double energy) { return std::sqrt(energy); });
}

void GrowthWatch::judge(Index steps) {
  double own_energy = 0;
  loudest_ = {};
  for (int local = 0; local < std::ssize(slabs_); ++local) {
    EnergyReading total;
    for (const EnergyReading& part : slabs_[local].energy()) MeasureEnergy::include(total, part);
    own_energy += total.energy;
    if (total.peak > loudest_.peak) loudest_ = {total.peak, local, total.peak_point};
    BySource& weights = injections_[local].weights;
    for (int kind = 0; kind < source_kind_count; ++kind) {
      weights.at(kind) = std::max<double>(weights.at(kind), total.source_weights[kind]);
    }
  }
  const std::vector<double> energies = ranks_.all_gather_value(own_energy);
  const double size = std::sqrt(std::reduce(energies.begin(), energies.end()));
  budget_.allowance += ranks_.broadcast_value(take_injections(steps));
  if (budget_.admits(size)) return;
  throw Divergence(
      "the run has blown up: at step {} of {} the wave is {:.2g} times as strong as its sources "
      "can make it",
      steps, problem_.steps, size / budget_.allowance);
}

void GrowthWatch::judge_loudest_point(const std::function<void()>& step) {
  // A resolved wave changes by less than this share of its crest in a step.
  constexpr double least_first_change = 0.25;
  // No beat between stable modes lifts the loudest point so far.
  constexpr double proof_of_growth = 100;
  constexpr int most_steps = 1000;

  const std::vector<double> peaks = ranks_.all_gather_value(loudest_.peak);
  const auto owner = static_cast<int>(std::ranges::max_element(peaks) - peaks.begin());
  if (peaks[owner] == 0) return;
  const auto read = [&] {
    for (const Slab& slab : slabs_) slab.backend().finish();
    float density = 0;
    if (const Slab& slab = slabs_[loudest_.slab]; ranks_.rank() == owner) {
      slab.backend().download(&density, slab.view().density + loudest_.point, sizeof density);
    }
    return double{ranks_.broadcast_value(density, owner)};
  };

  const double first = read();
  double last = first;
  double start = std::abs(first);
  double last_change = 0;
  // The rest of the wave adds to every other change, so each is compared with the last but one.
  double older_change = least_first_change * first;
  for (int steps = 0; steps < most_steps; ++steps) {
    step();
    const double change = read() - last;
    last += change;
    // A standing wave may just be passing through 0.
    if (steps == 0) start = std::max(start, std::abs(last));
    if (!(std::abs(last) < proof_of_growth * start)) {
      throw Divergence(
          "the run has blown up: after the last step, the wave's loudest point changes sign and "
          "grows at every step");
    }
    if (change * last_change > 0 || std::abs(change) <= std::abs(older_change)) return;
    older_change = std::exchange(last_change, change);
  }
}

}  // namespace sonotile::core::acoustic

#include "models/acoustic/growth_watch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/acoustic/kernels/energy_work.hpp"
#include "models/common/loudest_point.hpp"

namespace sonotile::core::acoustic {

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
  return (problem_.initial_pressure && batch.steps.begin == 0) || EnergyBudget::is_due(batch.steps);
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
    for (int kind = 0; kind < fluid_source_count; ++kind) {
      weights.at(kind) = std::max<double>(weights.at(kind), total.source_weights[kind]);
    }
  }
  const std::vector<double> energies = ranks_.all_gather_value(own_energy);
  const double size = std::sqrt(std::reduce(energies.begin(), energies.end()));
  budget_.allowance += ranks_.broadcast_value(take_injections(steps));
  budget_.require(size, steps, problem_.steps);
}

void GrowthWatch::judge_loudest_point(const std::function<void()>& step) {
  const Slab& slab = slabs_[loudest_.slab];
  follow_loudest_point(ranks_, {slabs_.begin(), slabs_.end()},
                       {loudest_.peak, loudest_.slab, slab.view().density + loudest_.point}, step);
}

}  // namespace sonotile::core::acoustic

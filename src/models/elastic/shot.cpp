#include "models/elastic/shot.hpp"

#include <cmath>

#include "base/stopwatch.hpp"
#include "models/common/wave_sizes.hpp"

namespace sonotile::core::elastic {

Shot::Shot(const LoadedMedium& medium, ferry::Communicator ranks, const Problem& problem,
           const Recording& recording, ProblemData& data, ThreadPool& pool, bool interruptible)
    : medium_(medium),
      problem_(problem),
      recording_(recording),
      ranks_(std::move(ranks)),
      schedule_(problem, recording),
      steps_per_read_(
          steps_per_batch(problem, recording, medium.shares()[0].backend->preferences())),
      steps_per_batch_(interruptible ? 1 : steps_per_read_),
      slabs_(make_slabs(pool)),
      results_(problem, recording, {slabs_.begin(), slabs_.end()}, ranks_),
      stepper_(medium.partition(), ranks_, {slabs_.begin(), slabs_.end()}) {
  open(data);
}

std::deque<Slab> Shot::make_slabs(ThreadPool& pool) const {
  const Partition& partition = medium_.partition();
  std::deque<Slab> slabs;
  ranks_.together([&] {
    for (std::size_t local = 0; local < partition.planes.size(); ++local) {
      slabs.emplace_back(problem_, recording_, partition.planes[local],
                         medium_.shares()[local].medium, steps_per_batch_,
                         partition.team.slabs[local](pool));
    }
  });
  return slabs;
}

void Shot::open(ProblemData& data) {
  ranks_.together([&] {
    for (const Slab& slab : slabs_) slab.load_initial_pressure(data);
  });
  signals_ = open_signals(problem_, data, {slabs_.begin(), slabs_.end()}, steps_per_read_);
  budget_ = {};
  if (!problem_.initial_pressure) budget_.allowance = 0;
}

void Shot::restart(ProblemData& data) {
  for (const Slab& slab : slabs_) slab.reset();
  open(data);
  stepper_.finish();
}

void Shot::prepare() {
  // No stage filters by the wavenumber, so its scale does not matter.
  stepper_.prepare(problem_.grid, 1, schedule_.examples());
  stepper_.finish();
}

bool Shot::measures_after(const Batch& batch) const {
  // An initial pressure is complete after step 1.
  return EnergyBudget::is_due(batch.steps) || (problem_.initial_pressure && batch.steps.end == 2);
}

void Shot::queue(const Batch& batch) {
  Stopwatch stopwatch;
  for (const Slab& slab : slabs_) {
    for (SignalReader& signal : signals_)
      slab.set_signal(batch, signal.kind(), signal.columns(), signal.rows(batch.steps));
    slab.buffers().send_signals(batch);
  }
  streaming_seconds_ += stopwatch.lap();
  for (Index step = batch.steps.begin; step < batch.steps.end; ++step)
    stepper_.run(schedule_.step(step), batch, step);
  for (const Slab& slab : slabs_) {
    slab.buffers().fetch(batch, batch.steps.end > recording_.first_step);
    if (measures_after(batch)) slab.measure_energy();
  }
}

Index Shot::advance(Range steps, ResultSink* sink, const Observer& observe) {
  judged_ = steps.begin;
  const TimeLoop loop{
      .batch_steps =
          [&](Index step) { return problem_.initial_pressure && step < 2 ? 1 : steps_per_batch_; },
      .queue = [&](const Batch& batch) { queue(batch); },
      .collect =
          [&](const Batch& batch) {
            // No kernel looks for a bad step, since the energy shows one. This waits for the
            // samples.
            (void)stepper_.first_bad_step(batch);
            if (measures_after(batch)) judge(batch.steps.end);
            Stopwatch stopwatch;
            results_.write_series(batch, sink);
            streaming_seconds_ += stopwatch.lap();
            return observe(batch.steps.end);
          }};
  const Index end = loop.advance(steps);
  for (const Slab& slab : slabs_) slab.measure_energy();
  judge(end);
  return end;
}

void Shot::judge(Index steps) {
  std::array<double, 2> own{};
  loudest_ = {};
  for (int local = 0; local < std::ssize(slabs_); ++local) {
    const EnergyReading reading = slabs_[local].energy();
    own = {own[0] + reading.energy, own[1] + reading.injected};
    if (reading.peak > loudest_.peak) loudest_ = {reading.peak, local, reading.loudest};
  }
  double energy = 0;
  double injected = 0;
  for (const auto& [their_energy, their_injected] : ranks_.all_gather_value(own)) {
    energy += their_energy;
    injected += their_injected;
  }
  // By the inequality of Cauchy and Schwarz, this is at least the sum of each step's root.
  budget_.allowance += std::sqrt(static_cast<double>(steps - judged_) * injected);
  judged_ = steps;
  budget_.require(std::sqrt(energy), steps, problem_.steps);
}

void Shot::conclude(ResultSink* sink) {
  results_.write_summaries(sink);
  results_.write_fields(sink);
  const std::vector<Stage> stages = schedule_.free_step();
  follow_loudest_point(ranks_, own_slabs(), loudest_, [&] { stepper_.run(stages); });
}

Index Shot::map_bytes() const {
  Index bytes = 0;
  for (const LoadedMedium::Share& share : medium_.shares()) bytes += share.medium.bytes;
  return bytes;
}

Traffic Shot::traffic() const {
  std::vector<const Backend*> loaders;
  for (const LoadedMedium::Share& share : medium_.shares()) loaders.push_back(share.backend.get());
  Traffic traffic = stepper_.traffic(loaders);
  traffic.streaming_seconds = streaming_seconds_;
  return traffic;
}

}  // namespace sonotile::core::elastic

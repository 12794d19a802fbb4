#include "models/acoustic/shot.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "engine/root_work.hpp"
#include "models/acoustic/accumulators.hpp"
#include "models/acoustic/constants.hpp"
#include "models/acoustic/footprint.hpp"
#include "models/acoustic/schedule.hpp"
#include "models/acoustic/settling.hpp"
#include "models/common/wave_sizes.hpp"

namespace sonotile::core::acoustic {

Shot::Shot(const LoadedMedium& medium, ferry::Communicator ranks, const Problem& problem,
           const Recording& recording, ProblemData& data, ThreadPool& pool, bool interruptible)
    : medium_(medium),
      problem_(problem),
      recording_(recording),
      pool_(pool),
      ranks_(std::move(ranks)),
      steps_per_batch_(interruptible ? 1
                                     : steps_per_batch(problem, recording,
                                                       medium.shares()[0].backend->preferences())),
      weights_(problem, recording) {
  const Partition& partition = medium.partition();
  ranks_.together([&] {
    for (const LoadedMedium::Share& share : medium.shares()) {
      const std::size_t local = slabs_.size();
      slabs_.emplace_back(problem, recording, partition.blocks.at(local), share.medium,
                          steps_per_batch_, partition.team.slabs.at(local)(pool));
    }
  });
  stepper_.emplace(partition, ranks_, own_slabs());
  results_ = std::make_unique<WaveResults>(problem, recording,
                                           WaveSlabs(slabs_.begin(), slabs_.end()), ranks_);
  open(data);
}

void Shot::restart(ProblemData& data) {
  for (Slab& slab : slabs_) slab.reset();
  open(data);
  stepper_->finish();
}

void Shot::open(ProblemData& data) {
  ranks_.together([&] {
    for (Slab& slab : slabs_) slab.load_initial_pressure(data);
  });
  signals_ =
      open_signals(problem_, data, {slabs_.begin(), slabs_.end()},
                   steps_per_batch(problem_, recording_, slabs_.front().backend().preferences()));
  watch_ = std::make_unique<GrowthWatch>(problem_, slabs_, ranks_);
}

void Shot::prepare() {
  stepper_->prepare(problem_.grid, angle_per_wavenumber(problem_),
                    example_stages(problem_, recording_));
  stepper_->predict(problem_.grid, free_step_stages(problem_));
  const Batch batch{{0, 1}};
  ranks_.together([&] {
    for (Slab& slab : slabs_) {
      for (const SignalReader& signal : signals_) {
        slab.set_signal(batch, signal.kind(), signal.columns(),
                        std::vector<float>(signal.columns().size(), 1));
      }
      slab.buffers().send_signals(batch);
    }
  });
  stepper_->run(preparation_stages(problem_), batch, 0);
  stepper_->finish();
}

Index Shot::advance(Range steps, ResultSink* sink, const Observer& observe) {
  const TimeLoop loop{
      // The energy of an initial pressure is measured before it has had time to grow.
      .batch_steps =
          [&](Index step) { return step == 0 && problem_.initial_pressure ? 1 : steps_per_batch_; },
      .queue = [&](const Batch& batch) { queue(batch); },
      .collect =
          [&](const Batch& batch) {
            collect(batch, sink);
            return observe(batch.steps.end);
          }};
  const Index end = loop.advance(steps);
  watch_->measure();
  watch_->judge(end);
  return end;
}

void Shot::load_signals(const Batch& batch) {
  Stopwatch stopwatch;
  for (Slab& slab : slabs_) {
    for (SignalReader& signal : signals_) {
      slab.set_signal(batch, signal.kind(), signal.columns(), signal.rows(batch.steps));
    }
    slab.set_weights(batch, weights_);
    slab.buffers().send_signals(batch);
  }
  streaming_seconds_ += stopwatch.lap();
}

void Shot::queue(const Batch& batch) {
  load_signals(batch);
  watch_->count_injections(batch);
  for (Index step = batch.steps.begin; step < batch.steps.end; ++step) {
    stepper_->run(step_stages(problem_, recording_, step), batch, step);
  }
  for (Slab& slab : slabs_) slab.buffers().fetch(batch, batch.steps.end > recording_.first_step);
  if (watch_->is_due(batch)) watch_->measure();
}

void Shot::collect(const Batch& batch, ResultSink* sink) {
  if (const std::optional<Index> bad_step = stepper_->first_bad_step(batch)) {
    throw Divergence("the pressure is no longer finite at step {} of {}", *bad_step + 1,
                     problem_.steps);
  }
  if (watch_->is_due(batch)) watch_->judge(batch.steps.end);
  Stopwatch stopwatch;
  results_->write_series(batch, sink);
  streaming_seconds_ += stopwatch.lap();
}

std::optional<std::string> Shot::sign_of_unsettled_wave() const {
  std::vector<double> by_slab;
  std::vector<Index> numbers;
  for (const Slab& slab : slabs_) {
    std::ranges::copy(witness_sums(slab.backend(), slab.view()), std::back_inserter(by_slab));
    std::ranges::copy(slab.witness_numbers(), std::back_inserter(numbers));
  }
  by_slab = ranks_.gather_values<double>(by_slab);
  numbers = ranks_.gather_values<Index>(numbers);
  std::vector<double> sums(by_slab.size());
  const Index width = slabs_.front().view().witnesses.sums_each;
  for (Index i = 0; i < std::ssize(numbers); ++i)
    std::copy_n(&by_slab[i * width], width, &sums[numbers[i] * width]);
  std::optional<std::string> sign;
  if (ranks_.rank() == 0) sign = acoustic::sign_of_unsettled_wave(problem_, recording_, sums);
  const std::string text = ranks_.broadcast(sign.value_or(""));
  return text.empty() ? std::nullopt : std::optional(text);
}

void Shot::conclude(ResultSink* sink) {
  diverge_together(ranks_, [&] {
    for (const Slab& slab : slabs_) conclude_tones(slab.backend(), slab.view(), pool_);
  });
  results_->write_summaries(sink);
  results_->write_fields(sink);
  const std::vector<Stage> stages = free_step_stages(problem_);
  watch_->judge_loudest_point(
      [&] { stepper_->run(stages, {{problem_.steps, problem_.steps + 1}}, problem_.steps); });
}

Index Shot::map_bytes() const {
  Index bytes = 0;
  for (const Slab& slab : slabs_) bytes += acoustic::map_bytes(slab.traits(), slab.view());
  return bytes;
}

Traffic Shot::traffic() const {
  std::vector<const Backend*> loaders;
  for (const LoadedMedium::Share& share : medium_.shares()) loaders.push_back(share.backend.get());
  Traffic traffic = stepper_->traffic(loaders);
  traffic.streaming_seconds = streaming_seconds_;
  return traffic;
}

}  // namespace sonotile::core::acoustic

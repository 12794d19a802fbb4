#include "solver/shot.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "physics/settling.hpp"
#include "solver/accumulators.hpp"
#include "solver/layout.hpp"
#include "solver/root_work.hpp"
#include "support/stopwatch.hpp"

namespace sonotile::core {
namespace {

/// The columns of a source's signal among which those of all the slabs lie.
Range signal_span(std::span<const Slab> slabs, const Source& source) {
  Range span{source.columns(), 0};
  for (const Slab& slab : slabs) {
    const Range own = slab.signal_span(source);
    if (own.size() > 0) span = {std::min(span.begin, own.begin), std::max(span.end, own.end)};
  }
  return span;
}

/// Collective. The transports that any rank takes.
std::vector<ferry::Transport> gather_transports(const ferry::Communicator& ranks,
                                                const std::set<ferry::Transport>& mine) {
  std::string codes;
  for (const ferry::Transport transport : mine) codes.push_back(static_cast<char>(transport));
  std::set<ferry::Transport> all;
  for (const std::string& theirs : ranks.all_gather(codes)) {
    for (const char code : theirs) all.insert(static_cast<ferry::Transport>(code));
  }
  return {all.begin(), all.end()};
}

}  // namespace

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
  ranks_.together([&] {
    slabs_.reserve(medium.shares().size());
    for (const LoadedMedium::Share& share : medium.shares()) {
      slabs_.emplace_back(problem, recording, share.planes, share.medium, steps_per_batch_,
                          medium.team().slabs.at(slabs_.size())(pool));
    }
  });
  results_ = std::make_unique<Results>(problem, recording, slabs_, ranks_);
  open(data);
}

void Shot::restart(ProblemData& data) {
  for (Slab& slab : slabs_) slab.reset();
  open(data);
  for (const Slab& slab : slabs_) slab.backend().finish();
  ranks_.barrier();
}

void Shot::open(ProblemData& data) {
  ranks_.together([&] {
    for (Slab& slab : slabs_) slab.load_initial_pressure(data);
  });
  signals_.clear();
  const Index steps_per_read =
      steps_per_batch(problem_, recording_, slabs_.front().backend().preferences());
  for (const Source& source : problem_.sources) {
    if (const Range columns = signal_span(slabs_, source); columns.size() > 0) {
      signals_.emplace_back(data, source.kind, columns, steps_per_read,
                            std::min(source.steps, problem_.steps));
    }
  }
  watch_ = std::make_unique<GrowthWatch>(problem_, slabs_, ranks_);
}

Shot::~Shot() {
  // After an error, one slab's kernels may still be at work in another's memory.
  for (const Slab& slab : slabs_) slab.backend().drain();
}

void Shot::couple(std::span<const Stage> examples) {
  if (problem_.grid.axisymmetric()) {
    coupling_ = couple_radially(problem_, slabs_);
    return;
  }
  if (decomposition().slabs > 1) {
    std::vector<std::optional<ferry::Context>> endpoints;
    for (const Slab& slab : slabs_) {
      const ferry::Stream* stream = slab.backend().stream();
      endpoints.push_back(stream != nullptr ? std::optional(stream->context()) : std::nullopt);
    }
    fabric_ = std::make_unique<ferry::Fabric>(ranks_, endpoints,
                                              ferry::FabricOptions{medium_.team().transport});
    for (const Slab& slab : slabs_) slab.backend().wait_through(*fabric_);
  }
  const bool direct = !fabric_ || (!decomposition().local() && fabric_->all_addressable());
  coupling_ = direct ? couple_directly(problem_, decomposition(), slabs_, fabric_.get())
                     : couple_by_exchange(problem_, decomposition(), slabs_, *fabric_, examples);
}

void Shot::prepare() {
  const std::vector<Stage> examples = example_stages(problem_, recording_);
  couple(examples);
  const Batch batch{{0, 1}};
  ranks_.together([&] {
    for (std::size_t local = 0; local < slabs_.size(); ++local) {
      Slab& slab = slabs_[local];
      slab.backend().bind(slab.traits(), slab.view(), coupling_->views(local), examples);
      for (const SignalReader& signal : signals_) {
        slab.set_signal(batch, signal.kind(), signal.columns(),
                        std::vector<float>(signal.columns().size(), 1));
      }
      slab.send_signals(batch);
    }
  });
  run(preparation_stages(problem_), batch, 0);
  for (const Slab& slab : slabs_) slab.backend().finish();
  ranks_.barrier();
}

Index Shot::advance(Range steps, ResultSink* sink, const Observer& observe) {
  const auto batch_from = [&](Index step, int slot) {
    // The energy of an initial pressure is measured before it has had time to grow.
    const Index count = step == 0 && problem_.initial_pressure ? 1 : steps_per_batch_;
    return Batch{{step, std::min(steps.end, step + count)}, slot};
  };
  Batch batch = batch_from(steps.begin, 0);
  queue(batch);
  while (batch.steps.size() > 0) {
    const Batch next = batch_from(batch.steps.end, 1 - batch.slot);
    if (next.steps.size() > 0) queue(next);
    collect(batch, sink);
    if (!observe(batch.steps.end)) steps.end = next.steps.end;
    batch = next;
  }
  watch_->measure();
  watch_->judge(steps.end);
  return steps.end;
}

void Shot::run(const std::vector<Stage>& stages, const Batch& batch, Index step) {
  for (const Stage& stage : stages) {
    if (const auto* pencils = std::get_if<PencilStage>(&stage)) {
      coupling_->run(*pencils);
    } else {
      for (const Slab& slab : slabs_) slab.backend().run(stage, slab.frame(batch, step));
    }
  }
}

void Shot::load_signals(const Batch& batch) {
  Stopwatch stopwatch;
  for (Slab& slab : slabs_) {
    for (SignalReader& signal : signals_) {
      slab.set_signal(batch, signal.kind(), signal.columns(), signal.rows(batch.steps));
    }
    slab.set_weights(batch, weights_);
    slab.send_signals(batch);
  }
  streaming_seconds_ += stopwatch.lap();
}

void Shot::queue(const Batch& batch) {
  load_signals(batch);
  watch_->count_injections(batch);
  for (Index step = batch.steps.begin; step < batch.steps.end; ++step) {
    run(step_stages(problem_, recording_, step), batch, step);
  }
  for (Slab& slab : slabs_) slab.fetch_samples(batch);
  if (watch_->is_due(batch)) watch_->measure();
}

void Shot::collect(const Batch& batch, ResultSink* sink) {
  Index bad_step = batch.steps.end;
  for (Slab& slab : slabs_) bad_step = std::min(bad_step, slab.wait(batch).value_or(bad_step));
  bad_step = std::ranges::min(ranks_.all_gather_value(bad_step));
  if (bad_step < batch.steps.end) {
    throw Divergence("the pressure is no longer finite at step {} of {}", bad_step + 1,
                     problem_.steps);
  }
  if (watch_->is_due(batch)) watch_->judge(batch.steps.end);
  Stopwatch stopwatch;
  results_->write_series(batch, sink);
  streaming_seconds_ += stopwatch.lap();
}

std::optional<std::string> Shot::sign_of_unsettled_wave() const {
  std::vector<double> sums;
  for (const Slab& slab : slabs_) {
    std::ranges::copy(witness_sums(slab.backend(), slab.view()), std::back_inserter(sums));
  }
  sums = ranks_.gather_values<double>(sums);
  std::optional<std::string> sign;
  if (ranks_.rank() == 0) sign = physics::sign_of_unsettled_wave(problem_, recording_, sums);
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
      [&] { run(stages, {{problem_.steps, problem_.steps + 1}}, problem_.steps); });
}

Traffic Shot::traffic() const {
  Traffic traffic{.streaming_seconds = streaming_seconds_};
  if (fabric_) {
    traffic.transports = gather_transports(ranks_, coupling_->transports());
    traffic.fallbacks = fabric_->fallbacks();
  }
  double waited = 0;
  std::string path;
  for (const Slab& slab : slabs_) {
    waited += slab.backend().seconds_waited();
    path = std::max(path, slab.backend().storage_path());
  }
  for (const LoadedMedium::Share& share : medium_.shares()) {
    path = std::max(path, share.backend->storage_path());
  }
  for (const double seconds : ranks_.all_gather_value(waited)) {
    traffic.waiting_seconds += seconds / decomposition().slabs;
  }
  const std::vector<std::string> all = ranks_.all_gather(path);
  std::set<std::string> paths(all.begin(), all.end());
  paths.erase("");
  traffic.storage_paths.assign(paths.begin(), paths.end());
  return traffic;
}

}  // namespace sonotile::core

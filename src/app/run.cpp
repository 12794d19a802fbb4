#include "app/run.hpp"

#include <algorithm>

#include "app/summary.hpp"
#include "cli/progress.hpp"
#include "cli/run_request.hpp"
#include "model/error.hpp"
#include "support/stopwatch.hpp"

namespace sonotile {
namespace {

/// Ranks that disagree on any of this would wait for messages that never come.
std::string agreement_of(const Options& options, const Problem& problem,
                         const Recording& recording) {
  std::string text =
      formatted("{} {} {} {} {} {} {} {}", describe_grid(problem), describe_physics(problem),
                problem.sensors.size(), recording.first_step, ordinal(options.backend),
                options.local_decomposition, options.overlap.value_or(0), options.transport);
  for (int measure = 0; measure < measure_count; ++measure) {
    text += recording.pressure.has(static_cast<Measure>(measure)) ? 'p' : '-';
    text += recording.velocity.has(static_cast<Measure>(measure)) ? 'u' : '-';
  }
  return text;
}

}  // namespace

Run::Run(const Options& options, ferry::Communicator ranks, Console& console)
    : options_(options), ranks_(std::move(ranks)), console_(console) {}

void Run::execute() {
  Stopwatch stopwatch;
  PhaseTimes times;
  load();
  times.data_loading = stopwatch.lap();
  simulation_->prepare();
  times.pre_processing = stopwatch.lap();
  step();
  times.simulation = stopwatch.lap();
  simulation_->conclude(output_.get());
  times.post_processing = stopwatch.lap();
  times.total =
      times.data_loading + times.pre_processing + times.simulation + times.post_processing;
  report(times);
}

void Run::load() {
  ranks_.together([&] {
    input_ = std::make_unique<InputFile>(options_.input);
    problem_ = input_->problem();
    recording_ = apply_options(options_, problem_);
  });
  const auto terms = ranks_.all_gather(agreement_of(options_, problem_, recording_));
  if (std::ranges::count(terms, terms.front()) != ranks_.size()) {
    throw Error("the ranks of this run have different inputs or flags; --mpi off keeps them apart");
  }
  console_.log(
      formatted("{}: {}; {}", options_.input, describe_grid(problem_), describe_physics(problem_)));

  hardware_ = std::make_unique<Hardware>(options_, ranks_, problem_, recording_);
  console_.log("Running on " + hardware_->description());
  for (const std::string& warning : hardware_->warnings()) console_.warn(warning);
  ranks_.together([&] {
    pool_ = std::make_unique<ThreadPool>(hardware_->threads());
    if (ranks_.rank() != 0) return;
    output_ =
        std::make_unique<OutputFile>(options_.output, problem_, recording_, options_.deflate_level);
  });
  simulation_ = std::make_unique<Simulation>(problem_, recording_, *input_,
                                             hardware_->make_team(*pool_), *pool_);
  if (simulation_->decomposition().slabs > 1) {
    console_.log("Decomposition: " + describe_decomposition(simulation_->decomposition()));
  }
}

void Run::step() {
  Progress progress(console_, problem_.steps, options_.progress_percent);
  simulation_->advance({0, problem_.steps}, output_.get(),
                       [&](Index steps) { progress.update(steps); });
}

void Run::report(const PhaseTimes& times) {
  const Traffic traffic = simulation_->traffic();
  RunRecord record{.threads = pool_->threads(), .times = times, .gpu_name = hardware_->gpu_name()};
  record.extra_attributes =
      describe_execution(hardware_->gpus(), simulation_->decomposition(), traffic, times);
  ranks_.together([&] {
    if (output_) output_->commit(record);
  });

  for (const ferry::Fallback& fallback : traffic.fallbacks) {
    console_.log(formatted("Not using {}: {}", to_string(fallback.transport), fallback.reason));
  }
  console_.log(summarise_execution(record.extra_attributes));
  console_.log(
      formatted("Loading {:.2f} s, preparing {:.2f} s, stepping {:.2f} s, writing {:.2f} s",
                times.data_loading, times.pre_processing, times.simulation, times.post_processing),
      1);
  console_.log(formatted("Wrote {} after {}, at {:.4g} ms a step", options_.output,
                         describe_duration(times.total),
                         1e3 * times.simulation / static_cast<double>(problem_.steps)));
}

}  // namespace sonotile

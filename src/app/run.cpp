#include "app/run.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "app/launched_task.hpp"
#include "app/ranks.hpp"
#include "app/summary.hpp"
#include "base/error.hpp"
#include "checkpoint/pacing.hpp"
#include "cli/progress.hpp"
#include "cli/run_request.hpp"
#include "engine/root_work.hpp"
#include "io/xdmf.hpp"
#include "models/common/bulk.hpp"

namespace sonotile::core {
namespace {

/// Ranks that disagree on any of this would wait for messages that never come.
std::string agreement_of(const Options& options, const Problem& problem,
                         const Recording& recording) {
  return formatted("{} {} {} {} {} {} {} {} {}", describe_grid(problem), describe_physics(problem),
                   problem.sensors.size(), spell_recording(recording), ordinal(options.backend),
                   options.overlap_planes(), options.transport, options.checkpoint_file.empty(),
                   options.checkpoint_timesteps.value_or(0));
}

/// The flags besides those of the results that may not change between legs.
std::string spell_method(const Options& options, const Medium& medium) {
  std::string text;
  if (options.local_decomposition)
    text += formatted(" --decomposition local --overlap {}", options.overlap_planes());
  if (medium.alpha_mode != AlphaMode::full)
    text += formatted(" --alpha_mode {}", name_of(medium.alpha_mode));
  return text;
}

PhaseTimes sum_of(const PhaseTimes& a, const PhaseTimes& b) {
  return {a.total + b.total, a.data_loading + b.data_loading, a.pre_processing + b.pre_processing,
          a.simulation + b.simulation, a.post_processing + b.post_processing};
}

}  // namespace

Run::Run(const Options& options, ferry::Communicator ranks, Console& console, StopSignals& signals)
    : options_(options), ranks_(std::move(ranks)), console_(console), signals_(signals) {}

void Run::execute() {
  take_destinations();
  open_input();
  if (keep_finished_result()) return;
  load();
  advise();
  admission_->admit_medium(wave_->shot().slabs());
  charge(&PhaseTimes::data_loading);
  wave_->shot().prepare();
  admission_->admit_steps();
  charge(&PhaseTimes::pre_processing);
  if (checkpoint_) resume();
  ranks_.together([&] { input_->finish_loading(); });
  step();
  if (steps_done_ == problem_.steps) {
    if (const auto warning = wave_->conclude(output_.get())) console_.warn(*warning);
  }
  charge(&PhaseTimes::post_processing);
  report();
}

void Run::abandon() noexcept {
  output_.reset();
  try {
    if (destinations_ && old_result_in_doubt_) destinations_->make_way();
  } catch (const std::exception& error) {
    console_.warn(error.what());
  }
  destinations_.reset();
}

void Run::charge(double PhaseTimes::* phase) {
  const double seconds = stopwatch_.lap();
  times_.*phase += seconds;
  times_.total += seconds;
}

bool Run::wants_sidecar() const {
  return options_.xdmf && !field_results(problem_.grid, recording_).empty();
}

const InputDigests& Run::digests() {
  if (!digests_) digests_ = digest_input(problem_, *input_, ranks_);
  return *digests_;
}

std::string Run::identity() {
  return formatted("{:016x} Nt {} {}{} -c {}{}", fmt::join(digests(), " "), problem_.steps,
                   spell_recording(recording_), spell_method(options_, problem_.medium),
                   options_.deflate_level,
                   recording_.copy_sensor_mask ? " --copy_sensor_mask" : "");
}

void Run::take_destinations() {
  // Every rank holds the output for a moment as it starts, and must have let go.
  ranks_.barrier();
  on_root(ranks_, [&] {
    destinations_.emplace(options_).take_checkpoint();
    for (const std::string& path : destinations_->lock_files()) signals_.remove_on_signal(path);
  });
}

bool Run::keep_finished_result() {
  std::string finished;
  on_root(ranks_, [&] { finished = destinations_->finished_identity().value_or(""); });
  finished = ranks_.broadcast(finished);
  const bool keep =
      ranks_.broadcast_value(!finished.empty() && finished == identity() ? 1 : 0) == 1;
  old_result_in_doubt_ = false;
  on_root(ranks_, [&] {
    if (!keep) {
      destinations_->make_way();
      return;
    }
    destinations_->keep_old_result();
    if (wants_sidecar())
      write_xdmf(options_.output, problem_.grid, recording_, destinations_->sidecar_permissions());
    console_.log(
        formatted("{} is already the result of this run; remove it to run again", options_.output));
  });
  return keep;
}

void Run::create_output(const Recording& recording, int deflate_level) {
  output_.reset();
  output_ = std::make_unique<OutputFile>(options_.output, problem_, recording, deflate_level,
                                         destinations_->output_permissions());
  signals_.remove_on_signal(output_->pending_path());
}

void Run::open_input() {
  ranks_.together([&] {
    input_ = std::make_unique<InputFile>(options_.input);
    problem_ = input_->problem();
    problem_.medium.absorbs_nothing =
        is_all_zero(problem_, *input_, InputField::absorption, ranks_.rank(), ranks_.size());
  });
  problem_.medium.absorbs_nothing =
      std::ranges::min(ranks_.all_gather_value(problem_.medium.absorbs_nothing ? 1 : 0)) == 1;
  ranks_.together([&] { recording_ = apply_options(options_, problem_); });
  const auto terms = ranks_.all_gather(agreement_of(options_, problem_, recording_));
  if (std::ranges::count(terms, terms.front()) != ranks_.size()) {
    throw Error("the ranks of this run have different inputs or flags; --mpi off keeps them apart");
  }
  console_.log(
      formatted("{}: {}; {}", options_.input, describe_grid(problem_), describe_physics(problem_)));
}

void Run::load() {
  hardware_ = std::make_unique<Hardware>(options_, ranks_, problem_.grid,
                                         WaveRun::demand(options_, problem_, recording_));
  admission_ = std::make_unique<HostAdmission>(options_, *hardware_, problem_, recording_,
                                               input_->buffers());
  console_.log("Running on " + hardware_->description());
  if (const std::string compiler = hardware_->compiler(); !compiler.empty())
    console_.log("Kernels come from " + compiler, 1);
  for (const std::string& warning : hardware_->warnings()) console_.warn(warning);
  if (hardware_->devices().empty()) {
    if (const auto warning = binding_warning(options_)) console_.warn(*warning);
  }
  ranks_.together([&] { pool_ = std::make_unique<ThreadPool>(hardware_->threads()); });
  on_root(ranks_, [&] { create_output(recording_, options_.deflate_level); });
  require_same_input(problem_, *input_, input_->file_stamps(), ranks_);
  if (!options_.checkpoint_file.empty()) {
    checkpoint_.emplace(
        options_.checkpoint_file, problem_, recording_, spell_method(options_, problem_.medium),
        digests(), destinations_ ? destinations_->checkpoint_permissions() : std::nullopt, ranks_);
  }
  loaded_ = std::make_unique<acoustic::LoadedMedium>(problem_, *input_, hardware_->joint_team(),
                                                     *pool_, &recording_);
  wave_ = std::make_unique<WaveRun>(*loaded_, medium_, ranks_, problem_, recording_, *input_,
                                    *pool_, checkpoint_.has_value());
  if (wave_->shot().decomposition().slabs > 1) {
    console_.log("Decomposition: " + describe_decomposition(wave_->shot().decomposition()));
  }
}

void Run::advise() {
  const MediumExtremes own{input_->extremes(InputField::sound_speed),
                           input_->extremes(InputField::absorption)};
  for (const MediumExtremes& theirs : ranks_.all_gather_value(own)) {
    medium_.speed.include(theirs.speed);
    medium_.absorption.include(theirs.absorption);
  }
  on_root(ranks_, [&] {
    const bool begun = checkpoint_ && checkpoint_->found().steps > 0;
    for (const std::string& warning :
         WaveRun::review(problem_, recording_, medium_, *input_, begun))
      console_.warn(warning);
    if (options_.xdmf && !wants_sidecar())
      console_.warn("--xdmf has no effect without a whole-grid result, such as --p_max_all");
  });
}

void Run::resume() {
  start_ = checkpoint_->found();
  steps_done_ = start_.steps;
  if (start_.steps == 0) return;
  console_.log(formatted("Resuming from {} after step {}", options_.checkpoint_file, start_.steps));
  checkpoint_->restore(wave_->shot(), output_.get());
  if (recording_.continues_older_sums) {
    console_.warn(
        "an earlier release began this run's steady-state results, so they keep its definitions: "
        "they span all steps from -s on, settled or not, and Q_term is -div(I)");
  }
  charge(&PhaseTimes::data_loading);
}

void Run::step() {
  const Index end = std::min(problem_.steps,
                             start_.steps + options_.checkpoint_timesteps.value_or(problem_.steps));
  const Pacing pacing{options_.checkpoint_interval, options_.checkpoint_every};
  double saved_at = times_.total;
  const auto pause_due = [&] {
    if (!checkpoint_) return Pause::none;
    return std::ranges::max(ranks_.all_gather_value(
        pacing.due(signals_.received(), times_.total, times_.total - saved_at)));
  };

  console_.log(formatted("Stepping from step {} to {}", steps_done_ + 1, end), 1);
  Progress progress(console_, problem_.steps, options_.progress_percent, start_.steps);
  do {
    steps_done_ = wave_->advance({steps_done_, end}, output_.get(), [&](Index steps) {
      progress.update(steps);
      charge(&PhaseTimes::simulation);
      return pause_due() == Pause::none;
    });
    if (steps_done_ == problem_.steps) return;
    save();
    saved_at = times_.total;
  } while (steps_done_ < end && pause_due() != Pause::save_and_stop);
}

void Run::save() {
  checkpoint_->save({steps_done_, sum_of(start_.times, times_)}, wave_->shot(), output_.get());
  charge(&PhaseTimes::post_processing);
  console_.log(formatted("Saved {} after step {}", options_.checkpoint_file, steps_done_), 1);
}

void Run::publish(const RunRecord& record) {
  if (record.stopped_at) create_output(Recording{}, 0);
  output_->commit(record);
  if (record.stopped_at) return;
  if (wants_sidecar())
    write_xdmf(options_.output, problem_.grid, recording_, destinations_->sidecar_permissions());
  destinations_->drop_old_result();
}

void Run::report() {
  const bool complete = steps_done_ == problem_.steps;
  const Traffic traffic = wave_->shot().traffic();
  RunRecord record{.threads = pool_->threads(),
                   .times = sum_of(start_.times, times_),
                   .gpu_name = hardware_->gpu_name(),
                   .extra_attributes = describe_execution(
                       hardware_->gpus(), wave_->shot().decomposition(), traffic, times_),
                   .stopped_at = complete ? std::nullopt : std::optional(steps_done_)};
  record.extra_attributes.push_back({"physics", describe_physics(problem_)});
  record.extra_attributes.push_back({"recording", spell_recording(recording_)});
  if (recording_.has_tones() || recording_.has_means()) {
    record.extra_attributes.push_back(
        {"steady_state_steps",
         formatted("{} to {}", recording_.first_steady_step + 1, problem_.steps)});
  }
  record.extra_attributes.push_back(
      {"warnings", formatted("{}", fmt::join(console_.warnings(), "\n"))});
  if (checkpoint_)
    record.extra_attributes.push_back({Destinations::identity_attribute, identity()});
  if (const std::optional<LaunchedTask> task = LaunchedTask::detect())
    record.extra_attributes.push_back({LaunchedTask::attribute, task->name()});
  on_root(ranks_, [&] { publish(record); });
  if (complete && checkpoint_) checkpoint_->remove();

  for (const ferry::Fallback& fallback : traffic.fallbacks) {
    console_.log(formatted("Not using {}: {}", to_string(fallback.transport), fallback.reason));
  }
  console_.log(summarise_execution(record.extra_attributes));
  console_.log(
      formatted("Loading {:.2f} s, preparing {:.2f} s, stepping {:.2f} s, writing {:.2f} s",
                times_.data_loading, times_.pre_processing, times_.simulation,
                times_.post_processing),
      1);
  console_.log(formatted(
      "Wrote {} after {}, at {:.4g} ms a step",
      complete ? options_.output : options_.checkpoint_file, describe_duration(times_.total),
      1e3 * times_.simulation / static_cast<double>(steps_done_ - start_.steps)));
  if (!complete)
    console_.log(formatted("Stopped after step {} of {}; repeat the command to go on", steps_done_,
                           problem_.steps));
}

}  // namespace sonotile::core

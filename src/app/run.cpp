#include "app/run.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "app/launched_task.hpp"
#include "app/ranks.hpp"
#include "app/summary.hpp"
#include "base/error.hpp"
#include "checkpoint/identity.hpp"
#include "cli/run_request.hpp"
#include "engine/root_work.hpp"
#include "io/xdmf.hpp"
#include "models/common/bulk.hpp"

namespace sonotile::core {
namespace {

/// Ranks that disagree on any of this would wait for messages that never come.
std::string agreement_of(const Options& options, const Problem& problem,
                         const Recording& recording) {
  return formatted("{} {} {} {} {} {} {} {} {} {} {} {} {}", describe_grid(problem),
                   describe_physics(problem), problem.sensors.size(), spell_recording(recording),
                   ordinal(options.backend), options.overlap_planes(), options.transport,
                   options.checkpoint_file.empty(), options.checkpoint_timesteps.value_or(0),
                   options.steady, options.frequency.value_or(0), options.tolerance.value_or(0),
                   options.max_periods.value_or(0));
}

}  // namespace

Run::Run(const Options& options, ferry::Communicator ranks, Console& console, StopSignals& signals)
    : options_(options), ranks_(std::move(ranks)), console_(console), signals_(signals) {}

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

void Run::take_destinations() {
  // Every rank holds the output for a moment as it starts, and must have let go.
  ranks_.barrier();
  on_root(ranks_, [&] {
    destinations_.emplace(options_).take_checkpoint();
    for (const std::string& path : destinations_->lock_files()) signals_.remove_on_signal(path);
  });
}

void Run::settle_old_result(bool keep) {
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

void Run::open_hardware(const SlabFootprint& footprint) {
  hardware_ = std::make_unique<Hardware>(options_, ranks_, problem_.grid,
                                         gpu_demand(options_, problem_.grid, footprint));
  admission_ = std::make_unique<HostAdmission>(options_, *hardware_, problem_, recording_,
                                               input_->buffers(), footprint);
  console_.log("Running on " + hardware_->description());
  if (const std::string compiler = hardware_->compiler(); !compiler.empty())
    console_.log("Kernels come from " + compiler, 1);
  for (const std::string& warning : hardware_->warnings()) console_.warn(warning);
  if (hardware_->devices().empty()) {
    if (const auto warning = binding_warning(options_)) console_.warn(*warning);
  }
  ranks_.together([&] { pool_ = std::make_unique<ThreadPool>(hardware_->threads()); });
  on_root(ranks_, [&] { create_output(recording_, options_.deflate_level); });
  if (options_.xdmf && !wants_sidecar())
    console_.warn("--xdmf has no effect without a whole-grid result, such as --p_max_all");
  require_same_input(problem_, *input_, input_->file_stamps(), ranks_);
  if (hardware_->decomposition().slabs > 1) {
    console_.log("Decomposition: " + describe_decomposition(hardware_->decomposition()));
  }
}

void Run::gather_extremes() {
  const MediumExtremes own{input_->extremes(InputField::sound_speed),
                           input_->extremes(InputField::absorption)};
  for (const MediumExtremes& theirs : ranks_.all_gather_value(own)) {
    medium_.speed.include(theirs.speed);
    medium_.absorption.include(theirs.absorption);
  }
}

RunRecord Run::record_of(const PhaseTimes& all_legs, const Decomposition& decomposition,
                         const Traffic& traffic) const {
  RunRecord record{
      .threads = pool_->threads(),
      .times = all_legs,
      .gpu_name = hardware_->gpu_name(),
      .extra_attributes = describe_execution(hardware_->gpus(), decomposition, traffic, times_)};
  record.extra_attributes.push_back({"physics", describe_physics(problem_)});
  record.extra_attributes.push_back({"recording", spell_recording(recording_)});
  record.extra_attributes.push_back(
      {"warnings", formatted("{}", fmt::join(console_.warnings(), "\n"))});
  if (const std::optional<LaunchedTask> task = LaunchedTask::detect())
    record.extra_attributes.push_back({LaunchedTask::attribute, task->name()});
  return record;
}

void Run::publish(const RunRecord& record, const Traffic& traffic) {
  on_root(ranks_, [&] {
    if (record.stopped_at) create_output(Recording{}, 0);
    output_->commit(record);
    if (record.stopped_at) return;
    if (wants_sidecar())
      write_xdmf(options_.output, problem_.grid, recording_, destinations_->sidecar_permissions());
    destinations_->drop_old_result();
  });
  for (const ferry::Fallback& fallback : traffic.fallbacks) {
    console_.log(formatted("Not using {}: {}", to_string(fallback.transport), fallback.reason));
  }
  console_.log(summarise_execution(record.extra_attributes));
  console_.log(
      formatted("Loading {:.2f} s, preparing {:.2f} s, stepping {:.2f} s, writing {:.2f} s",
                times_.data_loading, times_.pre_processing, times_.simulation,
                times_.post_processing),
      1);
}

}  // namespace sonotile::core

#include "app/run.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "app/launched_task.hpp"
#include "app/ranks.hpp"
#include "app/summary.hpp"
#include "base/error.hpp"
#include "checkpoint/pacing.hpp"
#include "cli/progress.hpp"
#include "engine/root_work.hpp"
#include "io/xdmf.hpp"

namespace sonotile::core {

Run::Run(const Options& options, ferry::Communicator ranks, Console& console, StopSignals& signals)
    : options_(options), ranks_(std::move(ranks)), console_(console), signals_(signals) {}

void Run::abandon() noexcept {
  drop_output();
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

PhaseTimes Run::all_legs() const {
  const PhaseTimes& earlier = start_.times;
  return {earlier.total + times_.total, earlier.data_loading + times_.data_loading,
          earlier.pre_processing + times_.pre_processing, earlier.simulation + times_.simulation,
          earlier.post_processing + times_.post_processing};
}

void Run::write_sidecar() const {
  if (!options_.xdmf || output_fields().empty()) return;
  write_xdmf(options_.output, output_grid(), output_fields(), destinations_->sidecar_permissions());
}

void Run::take_destinations() {
  // Every rank holds the output for a moment as it starts, and must have let go.
  ranks_.barrier();
  on_root(ranks_, [&] {
    destinations_.emplace(options_).take_checkpoint();
    for (const std::string& path : destinations_->lock_files()) signals_.remove_on_signal(path);
  });
}

/// Ranks that disagree would wait for messages that never come.
void Run::require_agreement(const std::string& terms) const {
  const auto all = ranks_.all_gather(formatted("{} {} {} {} {} {}", terms,
                                               ordinal(options_.backend), split_terms(options_),
                                               options_.transport, options_.checkpoint_file.empty(),
                                               options_.checkpoint_timesteps.value_or(0)));
  if (std::ranges::count(all, all.front()) != ranks_.size()) {
    throw Error("the ranks of this run have different inputs or flags; --mpi off keeps them apart");
  }
}

bool Run::is_finished(const std::function<std::string()>& identity) const {
  std::string finished;
  on_root(ranks_, [&] { finished = destinations_->finished_identity().value_or(""); });
  finished = ranks_.broadcast(finished);
  return ranks_.broadcast_value(!finished.empty() && finished == identity() ? 1 : 0) == 1;
}

void Run::settle_old_result(bool keep) {
  old_result_in_doubt_ = false;
  on_root(ranks_, [&] {
    if (!keep) {
      destinations_->make_way();
      return;
    }
    destinations_->keep_old_result();
    write_sidecar();
    console_.log(
        formatted("{} is already the result of this run; remove it to run again", options_.output));
  });
}

void Run::take_hardware() {
  console_.log("Running on " + hardware_->description());
  if (const std::string compiler = hardware_->compiler(); !compiler.empty())
    console_.log("Kernels come from " + compiler, 1);
  for (const std::string& warning : hardware_->warnings()) console_.warn(warning);
  if (hardware_->devices().empty()) {
    if (const auto warning = binding_warning(options_)) console_.warn(*warning);
  }
  ranks_.together([&] { pool_ = std::make_unique<ThreadPool>(hardware_->threads()); });
  if (options_.xdmf && output_fields().empty()) {
    console_.warn(formatted("--xdmf has no effect without a whole-grid result, such as {}",
                            options_.heat ? "--T_max" : "--p_max_all"));
  }
  if (hardware_->decomposition().slabs > 1) {
    console_.log("Decomposition: " + describe_decomposition(hardware_->decomposition()));
  }
}

void Run::tell_outlook(const Outlook& outlook) const {
  if (const std::optional<Rates>& rates = outlook.rates) {
    const bool spans_nodes = ranks_.node_count() > 1;
    console_.log(formatted(
        "Measured GB/s: {:.4g} in a GPU{}{}; a step should take {:.3g} ms", 1e-9 * rates->memory,
        rates->node_slabs > 1 ? formatted(", {:.4g} in a node", 1e-9 * rates->near) : "",
        spans_nodes ? formatted(", {:.4g} between nodes", 1e-9 * rates->far) : "",
        1e3 * outlook.step_seconds));
  }
  if (outlook.groups > 1)
    console_.log(formatted("Planes are sent early, in {} groups", outlook.groups), 1);
  for (const std::string& path : outlook.slow_paths) console_.warn(path);
  if (ranks_.size() == 1 || output_fields().empty()) return;
  const std::string folder =
      ranks_.broadcast(std::filesystem::absolute(options_.output).parent_path().string());
  std::error_code error;
  const bool is_seen =
      std::ranges::min(ranks_.all_gather_value(std::filesystem::exists(folder, error) ? 1 : 0)) ==
      1;
  if (options_.deflate_level > 0 || !is_seen) {
    console_.warn(
        formatted("whole-grid results will pass through rank 0, since {}",
                  is_seen ? "it compresses them for -c" : "a rank cannot see the output's folder"));
  }
}

bool Run::resumes_from(const Milestone& found) {
  start_ = found;
  steps_done_ = start_.steps;
  if (start_.steps > 0)
    console_.log(
        formatted("Resuming from {} after step {}", options_.checkpoint_file, start_.steps));
  return start_.steps > 0;
}

void Run::step_through_leg(Index steps, const Advance& advance,
                           const std::function<void(const Milestone&)>& save) {
  const Index end = std::min(steps, start_.steps + options_.checkpoint_timesteps.value_or(steps));
  const Pacing pacing{options_.checkpoint_interval, options_.checkpoint_every};
  double saved_at = times_.total;
  const auto pause_due = [&] {
    if (options_.checkpoint_file.empty()) return Pause::none;
    return std::ranges::max(ranks_.all_gather_value(
        pacing.due(signals_.received(), times_.total, times_.total - saved_at)));
  };

  console_.log(formatted("Stepping from step {} to {}", steps_done_ + 1, end), 1);
  Progress progress(console_, steps, options_.progress_percent, start_.steps);
  do {
    steps_done_ = advance({steps_done_, end}, [&](Index done) {
      progress.update(done);
      charge(&PhaseTimes::simulation);
      return pause_due() == Pause::none;
    });
    if (steps_done_ == steps) return;
    save({steps_done_, all_legs()});
    charge(&PhaseTimes::post_processing);
    console_.log(formatted("Saved {} after step {}", options_.checkpoint_file, steps_done_), 1);
    saved_at = times_.total;
  } while (steps_done_ < end && pause_due() != Pause::save_and_stop);
}

RunRecord Run::record_of(const Decomposition& decomposition, const Traffic& traffic,
                         const std::string& physics, const std::string& recording) const {
  RunRecord record{
      .threads = pool_->threads(),
      .times = all_legs(),
      .gpu_name = hardware_->gpu_name(),
      .extra_attributes = describe_execution(hardware_->gpus(), decomposition, traffic, times_)};
  record.extra_attributes.push_back({"physics", physics});
  record.extra_attributes.push_back({"recording", recording});
  record.extra_attributes.push_back(
      {"warnings", formatted("{}", fmt::join(console_.warnings(), "\n"))});
  if (const std::optional<LaunchedTask> task = LaunchedTask::detect())
    record.extra_attributes.push_back({LaunchedTask::attribute, task->name()});
  return record;
}

void Run::publish(const RunRecord& record, const std::function<void()>& commit) {
  on_root(ranks_, [&] {
    commit();
    if (record.stopped_at) return;
    write_sidecar();
    destinations_->drop_old_result();
  });
  console_.log(summarise_execution(record.extra_attributes));
  console_.log(
      formatted("Loading {:.2f} s, preparing {:.2f} s, stepping {:.2f} s, writing {:.2f} s",
                times_.data_loading, times_.pre_processing, times_.simulation,
                times_.post_processing),
      1);
}

void Run::log_leg(Index steps) const {
  const bool complete = steps_done_ == steps;
  console_.log(formatted(
      "Wrote {} after {}, at {:.4g} ms a step",
      complete ? options_.output : options_.checkpoint_file, describe_duration(times_.total),
      1e3 * times_.simulation / static_cast<double>(steps_done_ - start_.steps)));
  if (!complete) {
    console_.log(
        formatted("Stopped after step {} of {}; repeat the command to go on", steps_done_, steps));
  }
}

}  // namespace sonotile::core

#include "app/stepped_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "checkpoint/pacing.hpp"
#include "cli/progress.hpp"
#include "engine/root_work.hpp"
#include "models/acoustic/footprint.hpp"

namespace sonotile::core {
namespace {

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

void SteppedRun::execute() {
  take_destinations();
  open_input();
  const bool finished = is_finished();
  settle_old_result(finished);
  if (finished) return;
  load();
  advise();
  Index maps = 0;
  for (const acoustic::Slab& slab : wave_->shot().slabs())
    maps += map_bytes(slab.traits(), slab.view());
  admission_->admit_medium(maps);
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

const InputDigests& SteppedRun::digests() {
  if (!digests_) digests_ = digest_input(problem_, *input_, ranks_);
  return *digests_;
}

std::string SteppedRun::identity() {
  return formatted("{:016x} Nt {} {}{} -c {}{}", fmt::join(digests(), " "), problem_.steps,
                   spell_recording(recording_), spell_method(options_, problem_.medium),
                   options_.deflate_level,
                   recording_.copy_sensor_mask ? " --copy_sensor_mask" : "");
}

bool SteppedRun::is_finished() {
  std::string finished;
  on_root(ranks_, [&] { finished = destinations_->finished_identity().value_or(""); });
  finished = ranks_.broadcast(finished);
  return ranks_.broadcast_value(!finished.empty() && finished == identity() ? 1 : 0) == 1;
}

void SteppedRun::load() {
  open_hardware(WaveRun::footprint(problem_, recording_));
  if (!options_.checkpoint_file.empty()) {
    checkpoint_.emplace(
        options_.checkpoint_file, problem_, recording_, spell_method(options_, problem_.medium),
        digests(), destinations_ ? destinations_->checkpoint_permissions() : std::nullopt, ranks_);
  }
  loaded_ = std::make_unique<acoustic::LoadedMedium>(problem_, *input_, hardware_->joint_team(),
                                                     *pool_, &recording_);
  wave_ = std::make_unique<WaveRun>(*loaded_, medium_, ranks_, problem_, recording_, *input_,
                                    *pool_, checkpoint_.has_value());
}

void SteppedRun::advise() {
  gather_extremes();
  on_root(ranks_, [&] {
    const bool begun = checkpoint_ && checkpoint_->found().steps > 0;
    for (const std::string& warning :
         WaveRun::review(problem_, recording_, medium_, *input_, begun))
      console_.warn(warning);
  });
}

void SteppedRun::resume() {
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

void SteppedRun::step() {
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

void SteppedRun::save() {
  checkpoint_->save({steps_done_, sum_of(start_.times, times_)}, wave_->shot(), output_.get());
  charge(&PhaseTimes::post_processing);
  console_.log(formatted("Saved {} after step {}", options_.checkpoint_file, steps_done_), 1);
}

void SteppedRun::report() {
  const bool complete = steps_done_ == problem_.steps;
  const Traffic traffic = wave_->shot().traffic();
  RunRecord record =
      record_of(sum_of(start_.times, times_), wave_->shot().decomposition(), traffic);
  if (!complete) record.stopped_at = steps_done_;
  if (recording_.has_tones() || recording_.has_means()) {
    record.extra_attributes.push_back(
        {"steady_state_steps",
         formatted("{} to {}", recording_.first_steady_step + 1, problem_.steps)});
  }
  if (checkpoint_)
    record.extra_attributes.push_back({Destinations::identity_attribute, identity()});
  publish(record, traffic);
  if (complete && checkpoint_) checkpoint_->remove();
  console_.log(formatted(
      "Wrote {} after {}, at {:.4g} ms a step",
      complete ? options_.output : options_.checkpoint_file, describe_duration(times_.total),
      1e3 * times_.simulation / static_cast<double>(steps_done_ - start_.steps)));
  if (!complete)
    console_.log(formatted("Stopped after step {} of {}; repeat the command to go on", steps_done_,
                           problem_.steps));
}

}  // namespace sonotile::core

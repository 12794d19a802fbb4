#include "app/stepped_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/root_work.hpp"
#include "gpu/planner.hpp"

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

}  // namespace

void SteppedRun::execute() {
  take_destinations();
  open_input();
  const bool finished = is_finished([&] { return identity(); });
  settle_old_result(finished);
  if (finished) return;
  load();
  advise();
  admission_->admit_medium(wave_->shot().map_bytes());
  charge(&PhaseTimes::data_loading);
  wave_->shot().prepare();
  tell_outlook(wave_->shot().outlook());
  if (const std::string reason = loaded_->backend().storage_reason(); !reason.empty())
    console_.log("Fields pass through host memory: " + reason,
                 hardware_->decomposition().slabs > 1 ? 0 : 1);
  admission_->admit_steps(wave_->shot().own_slabs());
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
  if (!digests_) digests_ = digest_input(digester_of(problem_, *input_), ranks_);
  return *digests_;
}

std::string SteppedRun::identity() {
  return formatted("{:016x} Nt {} {}{} -c {}{}", fmt::join(digests(), " "), problem_.steps,
                   spell_recording(recording_), spell_method(options_, problem_.medium),
                   options_.deflate_level,
                   recording_.copy_sensor_mask ? " --copy_sensor_mask" : "");
}

void SteppedRun::load() {
  const auto look_closer = [&] {
    problem_.medium.staggered_by_means = acoustic::staggers_by_means(problem_, *input_);
  };
  const auto anticipate = [&](const Planner& planner) {
    if (problem_.elastic) return;
    try {
      acoustic::anticipate_shot(problem_, recording_, *input_, {0, plane_count(problem_.grid)},
                                gpu::preferences, planner);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the load meets it again, and says so.
    }
  };
  open_hardware(WaveRun::footprint(problem_, recording_), {look_closer, anticipate});
  if (!options_.checkpoint_file.empty()) {
    checkpoint_.emplace(
        options_.checkpoint_file, problem_, recording_, spell_method(options_, problem_.medium),
        digests(), destinations_ ? destinations_->checkpoint_permissions() : std::nullopt, ranks_);
  }
  loaded_ =
      std::make_unique<WaveMedium>(problem_, *input_, hardware_->joint_team(), *pool_, &recording_);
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
  if (!resumes_from(checkpoint_->found())) return;
  checkpoint_->restore(wave_->shot(), output_.get());
  if (recording_.continues_older_sums) {
    console_.warn(
        "an earlier release began this run's steady-state results, so they keep its definitions: "
        "they span all steps from -s on, settled or not, and Q_term is -div(I)");
  }
  charge(&PhaseTimes::data_loading);
}

void SteppedRun::step() {
  step_through_leg(
      problem_.steps,
      [&](Range steps, const auto& observe) {
        return wave_->advance(steps, output_.get(), observe);
      },
      [&](const Milestone& reached) { checkpoint_->save(reached, wave_->shot(), output_.get()); });
}

void SteppedRun::report() {
  const bool complete = steps_done_ == problem_.steps;
  const Traffic traffic = wave_->shot().traffic();
  const Decomposition& split = loaded_->partition().decomposition;
  RunRecord record = wave_record(split, traffic);
  // A checkpoint does not say how its legs were cut.
  if (options_.local_decomposition && !split.local() && checkpoint_ &&
      checkpoint_->found().steps > 0) {
    std::ranges::find(record.extra_attributes, "decomposition", &Attribute::name)->text =
        "1 slab, after legs that may have used the local Fourier basis, an approximation";
  }
  if (!complete) record.stopped_at = steps_done_;
  if (recording_.has_tones() || recording_.has_means()) {
    record.extra_attributes.push_back(
        {"steady_state_steps",
         formatted("{} to {}", recording_.first_steady_step + 1, problem_.steps)});
  }
  if (const Outlook& outlook = wave_->shot().outlook(); outlook.rates)
    record.extra_attributes.push_back(
        {"predicted_step_time", formatted("{:.4g} s", outlook.step_seconds)});
  if (checkpoint_)
    record.extra_attributes.push_back({Destinations::identity_attribute, identity()});
  publish_wave(record);
  if (complete && checkpoint_) checkpoint_->remove();
  log_leg(problem_.steps);
}

}  // namespace sonotile::core

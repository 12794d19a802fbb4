#include "app/k_wave_run.hpp"

#include <algorithm>

#include "app/summary.hpp"
#include "base/text.hpp"
#include "checkpoint/identity.hpp"
#include "cli/run_request.hpp"
#include "engine/root_work.hpp"
#include "models/common/bulk.hpp"
#include "models/elastic/advice.hpp"

namespace sonotile::core {

std::vector<std::string> KWaveRun::output_fields() const {
  std::vector<std::string> names;
  for (const Result result : field_results(problem_.grid, recording_))
    names.push_back(name_of(result));
  return names;
}

void KWaveRun::create_output(const Recording& recording, int deflate_level) {
  output_.reset();
  output_ = std::make_unique<OutputFile>(options_.output, problem_, recording, deflate_level,
                                         destinations_->output_permissions());
  signals_.remove_on_signal(output_->pending_path());
}

void KWaveRun::open_input() {
  ranks_.together([&] {
    input_ = std::make_unique<InputFile>(options_.input);
    problem_ = input_->problem();
    // A process that has every sensor anyway saves reading their list several times.
    if (ranks_.size() == 1) problem_.sensors.points = problem_.sensors.points.all();
  });
  drop_absent_terms(problem_, *input_, ranks_);
  ranks_.together([&] { recording_ = apply_options(options_, problem_); });
  require_agreement(formatted("{} {} {} {} {} {} {} {}", describe_grid(problem_),
                              describe_physics(problem_), problem_.sensors.size(),
                              spell_recording(recording_), options_.steady,
                              options_.frequency.value_or(0), options_.tolerance.value_or(0),
                              options_.max_periods.value_or(0)));
  console_.log(
      formatted("{}: {}; {}", options_.input, describe_grid(problem_), describe_physics(problem_)));
}

void KWaveRun::open_hardware(const SlabFootprint& footprint, GpuHooks hooks) {
  GpuDemand demand = gpu_demand(options_, problem_.grid, footprint);
  demand.hooks = std::move(hooks);
  hardware_ = std::make_unique<Hardware>(options_, ranks_, problem_.grid, demand);
  admission_ = std::make_unique<HostAdmission>(options_, *hardware_, problem_, recording_,
                                               input_->buffers(), footprint);
  take_hardware();
  on_root(ranks_, [&] { create_output(recording_, options_.deflate_level); });
  require_same_input(digester_of(problem_, *input_), input_->file_stamps(), ranks_);
}

void KWaveRun::gather_extremes() {
  if (problem_.elastic) {
    medium_ = elastic::survey(problem_, *input_, ranks_);
    return;
  }
  const MediumExtremes own{input_->extremes(InputField::sound_speed),
                           input_->extremes(InputField::absorption)};
  for (const MediumExtremes& theirs : ranks_.all_gather_value(own)) {
    medium_.speed.include(theirs.speed);
    medium_.absorption.include(theirs.absorption);
  }
}

RunRecord KWaveRun::wave_record(const Decomposition& decomposition, const Traffic& traffic) const {
  return record_of(decomposition, traffic, describe_physics(problem_), spell_recording(recording_));
}

void KWaveRun::publish_wave(const RunRecord& record) {
  publish(record, [&] {
    if (record.stopped_at) create_output(Recording{}, 0);
    output_->commit(record);
  });
}

}  // namespace sonotile::core

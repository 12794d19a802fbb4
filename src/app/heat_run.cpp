#include "app/heat_run.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "engine/root_work.hpp"
#include "models/heat/stability.hpp"
#include "models/heat/units.hpp"

namespace sonotile::core {

void HeatRun::execute() {
  take_destinations();
  open_input();
  const bool finished = is_finished([&] { return identity(); });
  settle_old_result(finished);
  if (finished) return;
  open_hardware();
  if (!options_.checkpoint_file.empty()) {
    checkpoint_.emplace(
        options_.checkpoint_file, RunIdentity{steps(), request_->spell(), digests()},
        destinations_ ? destinations_->checkpoint_permissions() : std::nullopt, ranks_);
  }
  slabs_.emplace(request_->problem(), request_->input.fields(), request_->domain, request_->method,
                 hardware_->joint_team(), *pool_);
  charge(&PhaseTimes::data_loading);
  start();
  step();
  std::vector<Scalar> scalars = steps_done_ == steps() ? write_results() : std::vector<Scalar>();
  charge(&PhaseTimes::post_processing);
  report(std::move(scalars));
}

void HeatRun::open_input() {
  ranks_.together([&] { request_.emplace(options_); });
  const std::string text =
      formatted("{}; {}", request_->describe_size(), request_->describe_physics());
  require_agreement(text + request_->spell());
  console_.log(formatted("{}: {}", options_.input, text));
}

const InputDigests& HeatRun::digests() {
  if (!digests_) digests_ = digest_input(digester_of(request_->input), ranks_);
  return *digests_;
}

std::string HeatRun::identity() {
  return formatted("{:016x} heat {} -c {}", fmt::join(digests(), " "), request_->spell(),
                   options_.deflate_level);
}

void HeatRun::open_hardware() {
  const Grid& grid = request_->domain.grid();
  hardware_ = std::make_unique<Hardware>(options_, ranks_, grid,
                                         gpu_demand(options_, grid, request_->footprint()));
  const Footprint need = request_->host_need(
      {hardware_->decomposition(), hardware_->own_slabs(), hardware_->preferences(),
       hardware_->devices().empty() ? hardware_->threads() : 0});
  check_node_capacity(ranks_, need, available_host_memory());
  ranks_.together([&] { check_address_space(need.least, available_address_space()); });
  take_hardware();
  on_root(ranks_, [&] { create_output(request_->method.outputs); });
  require_same_input(digester_of(request_->input), request_->input.file_stamps(), ranks_);
}

void HeatRun::create_output(const heat::Outputs& outputs) {
  output_.emplace(options_.output, request_->problem(), outputs, options_.deflate_level,
                  destinations_->output_permissions());
  signals_.remove_on_signal(output_->pending_path());
}

SavedState HeatRun::state() {
  return heat_state(*solver_, slabs_->sensors(), output_ ? &*output_ : nullptr);
}

void HeatRun::start() {
  slabs_->prepare();
  tell_outlook(slabs_->stepper().outlook());
  solver_.emplace(request_->problem(), request_->method, *slabs_);
  if (checkpoint_) checkpoint_->require_room(state());
  const bool resumes = checkpoint_ && resumes_from(checkpoint_->found());
  if (!resumes) {
    if (const auto dt = unstable_step(request_->problem().protocol, *slabs_, request_->substeps))
      refuse_unstable(slabs_->scheme(), *dt);
  }
  charge(&PhaseTimes::pre_processing);
  solver_->start(request_->substeps);
  slabs_->stepper().finish();
  ranks_.together([&] { request_->input.finish_loading(); });
  for (const std::string& warning : check_units(slabs_->map_extremes(request_->problem()),
                                                output_grid(), heat::Mistake::unphysical))
    console_.warn(warning);
  if (resumes) {
    checkpoint_->restore(state(), slabs_->plain());
    solver_->resume();
  }
  charge(&PhaseTimes::data_loading);
}

void HeatRun::step() {
  const heat::Solver::SeriesSink sink = [&](Range rows, std::span<const float> values) {
    output_->write_series(rows.begin * std::ssize(request_->problem().sensors), values);
  };
  step_through_leg(
      steps(),
      [&](Range range, const auto& observe) { return solver_->advance(range, sink, observe); },
      [&](const Milestone& reached) {
        checkpoint_->save(reached, {{"model", "heat"}}, state(), slabs_->plain());
      });
  if (options_.jumps) {
    console_.log(formatted("With jumps, {} steps took the work of {}", steps_done_ - start_.steps,
                           solver_->work()));
  }
}

std::vector<Scalar> HeatRun::write_results() {
  if (const auto warning = heat::overheating_warning(solver_->hottest())) console_.warn(*warning);
  for (const heat::Output output : field_outputs(request_->method.outputs)) {
    solver_->write(output, output_ ? std::optional(request_->domain.cropping(output_->sink(output)))
                                   : std::nullopt);
  }
  std::vector<Scalar> scalars{
      {"diffusion_coeff_ref", static_cast<float>(slabs_->scheme().diffusion_reference())},
      {"perfusion_coeff_ref", static_cast<float>(slabs_->scheme().perfusion_reference())}};
  if (request_->method.outputs.lesion)
    scalars.push_back({"lesion_size", static_cast<float>(solver_->lesion_size())});
  return scalars;
}

void HeatRun::report(std::vector<Scalar> scalars) {
  const bool complete = steps_done_ == steps();
  const Traffic traffic = slabs_->stepper().traffic();
  RunRecord record = record_of(slabs_->partition().decomposition, traffic,
                               request_->describe_physics(), request_->spell());
  record.scalars = std::move(scalars);
  if (!complete) record.stopped_at = steps_done_;
  if (checkpoint_)
    record.extra_attributes.push_back({Destinations::identity_attribute, identity()});
  publish(record, [&] {
    if (!complete) create_output({});
    output_->commit(request_->input.description(), record);
  });
  if (complete && checkpoint_) checkpoint_->remove();
  log_leg(steps());
}

}  // namespace sonotile::core

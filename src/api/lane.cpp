#include "api/lane.hpp"

#include <algorithm>

#include "api/boundary.hpp"
#include "api/checks.hpp"
#include "api/result_arrays.hpp"
#include "base/stopwatch.hpp"
#include "hardware/hardware.hpp"

namespace sonotile::api {

void on_every_rank(const ferry::Communicator& ranks, const std::function<void()>& work) {
  if (ranks.size() == 1) {
    work();
    return;
  }
  std::string own;
  try {
    guarded(work);
  } catch (const Error& error) {
    own = static_cast<char>(error.kind()) + std::string(error.what());
  } catch (const std::exception& error) {
    own = static_cast<char>(ErrorKind::failed) + std::string(error.what());
  }
  for (const std::string& failure : ranks.all_gather(own)) {
    if (!failure.empty()) throw Error(static_cast<ErrorKind>(failure[0]), failure.substr(1));
  }
}

std::vector<std::string> Lane::make_plan(const Shot& shot) {
  std::unique_ptr<ShotPlan> plan;
  std::vector<std::string> warnings;
  on_every_rank(ranks_, [&] {
    plan = std::make_unique<ShotPlan>(scene_, shot, plan_.get(), pool_);
    warnings = core::WaveRun::review(plan->problem(), plan->recorded(), scene_.extremes(), *plan);
  });
  // Ranks that differ in any of this would wait for messages that never come.
  std::string terms =
      core::formatted("{} {} {} {}", shot.steps, plan->problem().sensors.size(),
                      plan->problem().initial_pressure, spell_recording(plan->recorded()));
  for (const core::Source& source : plan->problem().sources) {
    terms += core::formatted(" {} {} {} {} {}", name_of(source.kind), ordinal(source.mode),
                             source.steps, source.columns(), source.points.size());
  }
  if (std::ranges::count(ranks_.all_gather(terms), terms) != ranks_.size()) {
    refuse("the ranks were given different shots; each call needs the same arguments on all");
  }
  const int follows = run_ && plan->can_follow(*plan_) ? 1 : 0;
  if (std::ranges::min(ranks_.all_gather_value(follows)) == 0) run_.reset();
  plan_ = std::move(plan);
  return warnings;
}

void Lane::admit() const {
  auto need = core::Footprint().plus(core::whole_bytes(ResultArrays::bytes_for(scene_, *plan_)));
  if (scene_.is_on_host() && !run_) {
    const core::Partition& partition = medium_.partition();
    const Index state = core::WaveRun::footprint(plan_->problem(), plan_->recorded())(
                            partition.decomposition, medium_.backend().preferences(), false)
                            .least;
    need = need.plus(state * std::ssize(partition.planes));
  }
  core::check_node_capacity(ranks_, need, core::available_host_memory());
}

void Lane::start() {
  if (run_) {
    for (std::size_t i = 0; i < problem_.sources.size(); ++i) {
      problem_.sources[i].steps = plan_->problem().sources[i].steps;
    }
    run_->shot().restart(*plan_);
    return;
  }
  problem_ = plan_->problem();
  recording_ = plan_->recorded();
  run_ = std::make_unique<core::WaveRun>(medium_, scene_.extremes(), ranks_, problem_, recording_,
                                         *plan_, pool_);
  run_->shot().prepare();
}

void Lane::step(core::ResultSink* sink, const Observer& observe, Result& result) {
  bool cancelled = false;
  core::Stopwatch stopwatch;
  run_->advance({0, problem_.steps}, sink, [&](Index steps) {
    cancelled = cancelled || std::ranges::min(ranks_.all_gather_value(observe(steps) ? 1 : 0)) == 0;
    return !cancelled;
  });
  result.stepping_seconds = stopwatch.lap();
  if (cancelled) throw Error(ErrorKind::cancelled, "the run was cancelled");

  if (const auto warning = run_->conclude(sink)) result.warnings.push_back(*warning);
}

Result Lane::run(const Shot& shot, bool may_stay_on_gpu, const Observer& observe) {
  Result result{.warnings = make_plan(shot)};
  try {
    admit();
    start();
    if (!std::exchange(has_named_slow_paths_, true))
      std::ranges::copy(run_->shot().outlook().slow_paths, std::back_inserter(result.warnings));
    std::optional<ferry::Context> gpu;
    if (const ferry::Stream* stream = medium_.backend().stream();
        stream != nullptr && shot.on_device && may_stay_on_gpu) {
      gpu = stream->context();
    }
    std::optional<ResultArrays> arrays;
    on_every_rank(ranks_, [&] {
      if (ranks_.rank() == 0) arrays.emplace(scene_, *plan_, gpu);
    });
    step(arrays ? &*arrays : nullptr, observe, result);
    if (arrays) result.values = arrays->take();
  } catch (...) {
    clear();
    throw;
  }
  for (std::string& warning : result.warnings) warning = in_library_terms(warning);
  share_result(result, ranks_, 0);
  return result;
}

}  // namespace sonotile::api

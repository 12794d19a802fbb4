#pragma once

#include <memory>

#include "api/shot_plan.hpp"
#include "api/wave_run.hpp"

namespace sonotile::api {

/// Collective. Runs `work`, which must not communicate. If it throws on any rank, all of them throw
/// an Error of the same kind.
void on_every_rank(const ferry::Communicator& ranks, const std::function<void()>& work);

/// Runs shots in a loaded medium, one after another, and keeps the last one's memory and kernels
/// for the next. Calls are collective over the medium's team.
class Lane {
 public:
  /// Is called with the steps that are done, and returns false to cancel.
  using Observer = std::function<bool(Index steps)>;

  Lane(const Scene& scene, const core::WaveMedium& medium, ferry::Communicator ranks, int threads)
      : scene_(scene), medium_(medium), ranks_(std::move(ranks)), pool_(threads) {}

  /// Every rank gets the result. With `may_stay_on_gpu`, whole-grid results follow Shot::on_device.
  [[nodiscard]] Result run(const Shot& shot, bool may_stay_on_gpu, const Observer& observe);
  /// Frees what was kept.
  void clear() { run_.reset(); }

 private:
  [[nodiscard]] std::vector<std::string> make_plan(const Shot& shot);
  void admit() const;
  void start();
  void step(core::ResultSink* sink, const Observer& observe, Result& result);

  const Scene& scene_;
  const core::WaveMedium& medium_;
  ferry::Communicator ranks_;
  core::ThreadPool pool_;
  std::unique_ptr<ShotPlan> plan_;
  /// Those of the plan, at addresses that stay the same for as long as `run_` is kept.
  core::Problem problem_;
  core::Recording recording_;
  std::unique_ptr<core::WaveRun> run_;
  bool has_named_slow_paths_ = false;
};

}  // namespace sonotile::api

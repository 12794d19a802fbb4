#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "models/common/loudest_point.hpp"
#include "models/common/wave_results.hpp"
#include "models/common/wave_shot.hpp"
#include "models/elastic/schedule.hpp"
#include "models/elastic/slab.hpp"

namespace sonotile::core::elastic {

/// A wave in an elastic medium.
class Shot final : public WaveShot {
 public:
  /// The problem has the grid and the medium that were loaded. Shots that run side by side each
  /// need `ranks` of their own. An `interruptible` shot queues one step at a time.
  Shot(const LoadedMedium& medium, ferry::Communicator ranks, const Problem& problem,
       const Recording& recording, ProblemData& data, ThreadPool& pool, bool interruptible);

  void restart(ProblemData& data) override;
  void prepare() override;
  Index advance(Range steps, ResultSink* sink, const Observer& observe) override;
  void conclude(ResultSink* sink) override;

  [[nodiscard]] EnergyBudget& energy_budget() override { return budget_; }
  [[nodiscard]] Slabs own_slabs() const override { return {slabs_.begin(), slabs_.end()}; }
  [[nodiscard]] Index map_bytes() const override;
  [[nodiscard]] Traffic traffic() const override;
  [[nodiscard]] const Outlook& outlook() const override { return stepper_.outlook(); }

 private:
  [[nodiscard]] std::deque<Slab> make_slabs(ThreadPool& pool) const;
  void open(ProblemData& data);
  void queue(const Batch& batch);
  [[nodiscard]] bool measures_after(const Batch& batch) const;
  /// Waits for the measurement of the energy that was queued after so many steps.
  void judge(Index steps);

  const LoadedMedium& medium_;
  const Problem& problem_;
  const Recording& recording_;
  ferry::Communicator ranks_;
  Schedule schedule_;
  Index steps_per_read_;
  Index steps_per_batch_;
  std::deque<Slab> slabs_;
  WaveResults results_;
  /// After the slabs, so that it waits for their kernels before they go.
  Stepper stepper_;
  std::vector<SignalReader> signals_;
  EnergyBudget budget_;
  /// The step up to which the sources' injections are in the budget.
  Index judged_ = 0;
  LoudestValue loudest_;
  double streaming_seconds_ = 0;
};

}  // namespace sonotile::core::elastic

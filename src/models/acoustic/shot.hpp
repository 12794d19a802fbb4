#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "engine/stepper.hpp"
#include "models/acoustic/growth_watch.hpp"
#include "models/acoustic/loaded_medium.hpp"
#include "models/acoustic/slab.hpp"
#include "models/common/signal_reader.hpp"
#include "models/common/streams.hpp"
#include "models/common/wave_results.hpp"
#include "models/common/wave_shot.hpp"

namespace sonotile::core::acoustic {

/// A wave in a fluid.
class Shot final : public WaveShot {
 public:
  /// The problem has the grid and the medium that were loaded. `ranks` are the team's, but shots
  /// that run side by side each need a handle of their own. An `interruptible` shot queues one step
  /// at a time, so that it can stop at the next.
  Shot(const LoadedMedium& medium, ferry::Communicator ranks, const Problem& problem,
       const Recording& recording, ProblemData& data, ThreadPool& pool, bool interruptible = false);

  void restart(ProblemData& data) override;
  void prepare() override;
  Index advance(Range steps, ResultSink* sink, const Observer& observe) override;
  [[nodiscard]] std::optional<std::string> sign_of_unsettled_wave() const override;
  void conclude(ResultSink* sink) override;

  [[nodiscard]] EnergyBudget& energy_budget() override { return watch_->budget(); }
  [[nodiscard]] Slabs own_slabs() const override { return {slabs_.begin(), slabs_.end()}; }
  [[nodiscard]] Index map_bytes() const override;
  [[nodiscard]] Traffic traffic() const override;
  [[nodiscard]] const Outlook& outlook() const override { return stepper_.value().outlook(); }

 private:
  void open(ProblemData& data);
  void load_signals(const Batch& batch);
  void queue(const Batch& batch);
  void collect(const Batch& batch, ResultSink* sink);

  const LoadedMedium& medium_;
  const Problem& problem_;
  const Recording& recording_;
  ThreadPool& pool_;
  ferry::Communicator ranks_;
  Index steps_per_batch_;
  SampleWeights weights_;
  std::deque<Slab> slabs_;
  std::unique_ptr<WaveResults> results_;
  std::unique_ptr<GrowthWatch> watch_;
  /// After the slabs, so that it waits for their kernels before they go.
  std::optional<Stepper> stepper_;
  std::vector<SignalReader> signals_;
  double streaming_seconds_ = 0;
};

}  // namespace sonotile::core::acoustic

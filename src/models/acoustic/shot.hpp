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
#include "models/acoustic/results.hpp"
#include "models/acoustic/slab.hpp"
#include "models/common/signal_reader.hpp"
#include "models/common/streams.hpp"

namespace sonotile::core::acoustic {

/// One wave in a loaded medium: its state, sources, sensors and kernels, and the time loop. Every
/// call is collective over the team's ranks, and only rank 0 has a sink.
class Shot {
 public:
  /// Called with the number of steps that are complete. If it gives false, which it must on all
  /// ranks alike, no more steps are queued.
  using Observer = std::function<bool(Index steps)>;

  /// The problem has the grid and the medium that were loaded. `ranks` are the team's, but shots
  /// that run side by side each need a handle of their own. An `interruptible` shot queues one step
  /// at a time, so that it can stop at the next.
  Shot(const LoadedMedium& medium, ferry::Communicator ranks, const Problem& problem,
       const Recording& recording, ProblemData& data, ThreadPool& pool, bool interruptible = false);
  Shot(const Shot&) = delete;
  Shot& operator=(const Shot&) = delete;

  /// Makes a prepared shot start again from rest, with other signals or another initial pressure.
  /// Of the problem, only the lengths of signals that last two steps or more may have changed.
  void restart(ProblemData& data);

  /// Joins the slabs, compiles what the run needs, and does what precedes the first step.
  void prepare();
  /// Writes the series as it goes. Gives the step that it stopped before, with the back ends idle.
  Index advance(Range steps, ResultSink* sink, const Observer& observe);
  /// After the last step: what shows that the wave has not settled, if a result needs it to.
  [[nodiscard]] std::optional<std::string> sign_of_unsettled_wave() const;
  /// Writes the results that are not series, and makes a last check for a blow-up.
  void conclude(ResultSink* sink);

  [[nodiscard]] EnergyBudget& energy_budget() { return watch_->budget(); }

  [[nodiscard]] const Decomposition& decomposition() const {
    return medium_.partition().decomposition;
  }
  [[nodiscard]] const std::deque<Slab>& slabs() const { return slabs_; }
  [[nodiscard]] Traffic traffic() const;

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
  std::unique_ptr<Results> results_;
  std::unique_ptr<GrowthWatch> watch_;
  /// After the slabs, so that it waits for their kernels before they go.
  std::optional<Stepper> stepper_;
  std::vector<SignalReader> signals_;
  double streaming_seconds_ = 0;
};

}  // namespace sonotile::core::acoustic

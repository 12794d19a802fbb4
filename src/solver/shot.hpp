#pragma once

#include <ferry/fabric.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/error.hpp"
#include "model/streams.hpp"
#include "solver/coupling.hpp"
#include "solver/growth_watch.hpp"
#include "solver/loaded_medium.hpp"
#include "solver/results.hpp"
#include "solver/signal_reader.hpp"
#include "solver/slab.hpp"

namespace sonotile::core {

/// How the data moved.
struct Traffic {
  /// Empty with one slab.
  std::vector<ferry::Transport> transports;
  std::vector<ferry::Fallback> fallbacks;
  /// The paths that fields took between files and back ends, other than through HDF5.
  std::vector<std::string> storage_paths;
  /// In the time loop, for the slabs on average.
  double waiting_seconds = 0;
  /// In the time loop, on rank 0's host, while a GPU goes on computing.
  double streaming_seconds = 0;
};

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
  ~Shot();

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

  [[nodiscard]] physics::EnergyBudget& energy_budget() { return watch_->budget(); }

  [[nodiscard]] const Decomposition& decomposition() const { return medium_.decomposition(); }
  [[nodiscard]] std::span<const Slab> slabs() const { return slabs_; }
  [[nodiscard]] Traffic traffic() const;

 private:
  void open(ProblemData& data);
  void couple(std::span<const Stage> examples);
  void run(const std::vector<Stage>& stages, const Batch& batch, Index step);
  void load_signals(const Batch& batch);
  void queue(const Batch& batch);
  void collect(const Batch& batch, ResultSink* sink);

  const LoadedMedium& medium_;
  const Problem& problem_;
  const Recording& recording_;
  ThreadPool& pool_;
  ferry::Communicator ranks_;
  Index steps_per_batch_;
  physics::SampleWeights weights_;
  std::vector<Slab> slabs_;
  std::unique_ptr<Results> results_;
  std::unique_ptr<GrowthWatch> watch_;
  std::unique_ptr<ferry::Fabric> fabric_;
  std::unique_ptr<Coupling> coupling_;
  std::vector<SignalReader> signals_;
  double streaming_seconds_ = 0;
};

}  // namespace sonotile::core

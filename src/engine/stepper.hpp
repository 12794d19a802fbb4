#pragma once

#include <ferry/fabric.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/crew.hpp"
#include "engine/partition.hpp"
#include "engine/step_model.hpp"

namespace sonotile::core {

/// How the data moved.
struct Traffic {
  /// Empty with one slab.
  std::vector<ferry::Transport> transports;
  /// The paths that fields took between files and back ends, other than through HDF5.
  std::vector<std::string> storage_paths;
  /// In the time loop, for the slabs on average.
  double waiting_seconds = 0;
  /// In the time loop, on rank 0's host, while a GPU goes on computing.
  double streaming_seconds = 0;
};

/// What is known of a split once its slabs are joined.
struct Outlook {
  /// Each names a way that is slower than it could be, with the reason.
  std::vector<std::string> slow_paths;
  /// Of a plane stage that hands fields on.
  int groups = 1;
  /// These two are known only if several slabs each have a GPU.
  std::optional<Rates> rates;
  double step_seconds = 0;
};

/// What a model does in the time loop.
struct TimeLoop {
  /// How many steps the batch that starts at `step` may have.
  std::function<Index(Index step)> batch_steps;
  /// Sends the batch's signals, runs its stages, and asks for its samples.
  std::function<void(const Batch& batch)> queue;
  /// Waits for the batch and deals with it, while the next one runs. If it gives false, which it
  /// must on all ranks alike, no more are queued.
  std::function<bool(const Batch& batch)> collect;

  /// Gives the step that it stopped before.
  Index advance(Range steps) const;
};

/// Runs stages on all slabs of one shot. Every call is collective.
class Stepper {
 public:
  /// Shots that run side by side each need `ranks` of their own.
  Stepper(const Partition& partition, ferry::Communicator ranks, Slabs slabs)
      : partition_(partition), ranks_(std::move(ranks)), slabs_(std::move(slabs)) {}
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper();

  /// Joins the slabs, and compiles the kernels for stages like `examples`. Their filters get
  /// wavenumbers that are multiplied by `wavenumber_scale`.
  void prepare(const Grid& grid, double wavenumber_scale, std::span<const Stage> examples);

  /// While the work fields are still zero: times the links, and predicts a step of these stages.
  void predict(const Grid& grid, std::span<const Stage> step);
  /// The same on all ranks.
  [[nodiscard]] const Outlook& outlook() const { return outlook_; }

  /// Queues the stages of one of a batch's steps.
  void run(std::span<const Stage> stages, const Batch& batch = {}, Index step = 0) const;
  /// Waits until the slabs of all ranks are idle. The work fields may then be changed.
  void finish() const;
  /// Waits for what StepBuffers::fetch asked for, and gives the first step in which a field on any
  /// rank stopped being finite.
  [[nodiscard]] std::optional<Index> first_bad_step(const Batch& batch) const;

  /// `loaders` are the back ends that have read the medium. It leaves out the host's streaming.
  [[nodiscard]] Traffic traffic(std::span<const Backend* const> loaders = {}) const;

 private:
  /// `slow_paths` gets what this member finds.
  void join(Crew::Member& member, Joint& joint, std::vector<std::string>& slow_paths) const;

  const Partition& partition_;
  ferry::Communicator ranks_;
  Slabs slabs_;
  std::unique_ptr<Crew> crew_;
  Outlook outlook_;
  mutable Index steps_run_ = 0;
};

}  // namespace sonotile::core

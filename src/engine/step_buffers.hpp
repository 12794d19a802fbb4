#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "engine/backend.hpp"

namespace sonotile::core {

/// Consecutive steps that are queued together. Two slots take turns, so that the host deals
/// with one batch while the back end runs the next.
struct Batch {
  Range steps;
  int slot = 0;
};

/// What goes to one slab in each step of a batch, and what comes back.
class StepBuffers {
 public:
  StepBuffers(Backend& backend, Index steps_per_batch, Index signals_per_step,
              Index samples_per_step);

  /// Forgets that a step has gone bad.
  void reset();

  /// On the host.
  [[nodiscard]] std::span<float> signals(const Batch& batch, Index step) const;
  void send_signals(const Batch& batch);
  [[nodiscard]] Frame frame(const Batch& batch, Index step) const;
  /// Queues the copy of the first bad step, and of the samples if the batch has any.
  void fetch(const Batch& batch, bool sampled);
  /// Waits for that copy, and gives the step at which a field stopped being finite, if any.
  [[nodiscard]] std::optional<Index> wait(const Batch& batch);
  /// On the host, after the wait.
  [[nodiscard]] std::span<const float> samples(const Batch& batch, Index step) const;

 private:
  struct Slot {
    std::unique_ptr<Mirror> signals;
    /// Frame::first_bad_step, then the samples.
    std::unique_ptr<Mirror> samples;
  };

  [[nodiscard]] Index samples_offset(const Batch& batch, Index step) const;

  Index signals_per_step_;
  Index samples_per_step_;
  std::array<Slot, 2> slots_;
};

}  // namespace sonotile::core

#pragma once

#include <ferry/communicator.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checkpoint/identity.hpp"
#include "checkpoint/state.hpp"
#include "io/output_file.hpp"
#include "physics/energy_budget.hpp"

namespace sonotile::core {

/// How far the legs so far have come.
struct Milestone {
  Index steps = 0;
  PhaseTimes times;
  physics::EnergyBudget energy;
  /// Whether the file's steady-state arrays are as commit 5d8bce8 defined them.
  bool has_older_sums = false;
};

/// The checkpoint file of one run. Calls are collective, and each rank moves its own slabs. The
/// series so far come from and go to `output`, which only rank 0 has.
class Checkpoint {
 public:
  /// `method` spells the options, beyond those of the recording, that change the result, each after
  /// a space. `permissions` are those of new saves. Throws an Error if a file at `path` is not this
  /// run's, or if the disk lacks room for the largest checkpoint beside the one that it replaces.
  /// If the file has older sums that have begun, `recording` is changed to continue them.
  Checkpoint(std::string path, const Problem& problem, Recording& recording,
             const std::string& method, const InputDigests& digests,
             std::optional<Permissions> permissions, ferry::Communicator ranks);

  /// No steps if there is no file yet.
  [[nodiscard]] const Milestone& found() const { return found_; }
  /// Into slabs that are prepared and idle. Throws an Error if a checksum is wrong.
  void restore(std::span<const Slab> slabs, OutputFile* output) const;
  void save(const Milestone& reached, std::span<const Slab> slabs, OutputFile* output) const;
  /// Leaves a file that is not this run's.
  void remove() const;

 private:
  /// The state's arrays, and then the series of so many steps.
  [[nodiscard]] std::vector<StoredArray> stored_arrays(std::span<const StateArray> state,
                                                       Index steps) const;
  /// Gives every rank the path of rank 0's file, which they must all see.
  [[nodiscard]] std::string share(const std::optional<CheckpointWriter>& writer) const;
  [[nodiscard]] Milestone inspect() const;

  /// The checksums of the arrays that `mover` moved, on rank 0.
  template <typename Mover>
  std::vector<Checksum> move_arrays(std::span<const StateArray> state, Index steps,
                                    std::span<const Slab> slabs, const std::vector<Index>& offsets,
                                    const Mover& mover) const;

  std::string path_;
  const Problem& problem_;
  const Recording& recording_;
  ferry::Communicator ranks_;
  std::vector<StateArray> state_;
  std::string options_;
  InputDigests digests_;
  std::optional<Permissions> permissions_;
  Milestone found_;
};

}  // namespace sonotile::core

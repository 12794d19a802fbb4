#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/partition.hpp"
#include "models/acoustic/medium.hpp"

namespace sonotile::core::acoustic {

/// Guesses how the medium of some planes will be stored, and lets the kernels for that compile.
void anticipate_shot(const Problem& problem, const Recording& recording, ProblemData& data,
                     Range planes, const Preferences& preferences, const Planner& planner);

/// A problem's medium, cut into slabs and held by a team's devices. It is read-only, so any number
/// of shots may use it, one after another or side by side.
class LoadedMedium {
 public:
  /// One of this rank's slabs.
  struct Share {
    /// Owns the memory of `medium`.
    std::unique_ptr<Backend> backend;
    SlabMedium medium;
  };

  /// Collective. If `first_shot` is given, its kernels may compile during the load.
  LoadedMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool,
               const Recording* first_shot = nullptr);

  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] std::span<const Share> shares() const { return shares_; }

 private:
  Partition partition_;
  std::vector<Share> shares_;
};

}  // namespace sonotile::core::acoustic

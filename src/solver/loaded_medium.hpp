#pragma once

#include <ferry/communicator.hpp>
#include <ferry/fabric.hpp>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "solver/decomposition.hpp"
#include "solver/medium.hpp"
#include "support/thread_pool.hpp"

namespace sonotile::core {

/// Makes a back end on one device. All that it makes can address each other's memory.
using BackendMaker = std::function<std::unique_ptr<Backend>(ThreadPool& pool)>;

/// Who works on a simulation.
struct Team {
  ferry::Communicator ranks = ferry::Communicator::self();
  /// One for each of this rank's slabs. All ranks' back ends have the same Preferences.
  std::vector<BackendMaker> slabs;
  /// Decomposition::overlap
  int overlap = 0;
  ferry::Transport transport = ferry::Transport::automatic;
};

/// A problem's medium, cut into slabs and held by a team's devices. It is read-only, so any number
/// of shots may use it, one after another or side by side.
class LoadedMedium {
 public:
  /// One of this rank's slabs.
  struct Share {
    Range planes;
    /// Owns the memory of `medium`.
    std::unique_ptr<Backend> backend;
    SlabMedium medium;
  };

  /// Collective. If `first_shot` is given, its kernels may compile during the load.
  LoadedMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool,
               const Recording* first_shot = nullptr);

  [[nodiscard]] const Team& team() const { return team_; }
  [[nodiscard]] const Decomposition& decomposition() const { return decomposition_; }
  [[nodiscard]] std::span<const Share> shares() const { return shares_; }

 private:
  Team team_;
  Decomposition decomposition_;
  std::vector<Share> shares_;
};

}  // namespace sonotile::core

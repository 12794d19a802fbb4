#pragma once

#include <ferry/communicator.hpp>
#include <ferry/fabric.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "base/thread_pool.hpp"
#include "engine/backend.hpp"
#include "engine/plane_groups.hpp"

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
  /// Decomposition::y_parts. It counts only with an overlap.
  int y_parts = 1;
  EarlySending early_sending = EarlySending::where_faster;
};

/// A grid's planes, dealt to a team's slabs.
struct Partition {
  /// Collective. Throws an Error if the grid cannot be split so.
  Partition(const Grid& grid, Team workers);

  Team team;
  Decomposition decomposition;
  /// The number of this rank's first slab among all.
  int first_slab = 0;
  /// For each of this rank's slabs.
  std::vector<Range> planes;
  std::vector<Block> blocks;
};

}  // namespace sonotile::core

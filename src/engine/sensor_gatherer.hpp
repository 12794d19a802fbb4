#pragma once

#include <ferry/communicator.hpp>
#include <functional>
#include <span>
#include <vector>

#include "engine/slab.hpp"

namespace sonotile::core {

/// Brings the values at all slabs' sensors to rank 0, in the order of their numbers. Every call is
/// collective, and what it gives lasts until the next.
class SensorGatherer {
 public:
  /// With `adds_parts`, several of the slabs' sensors may have one number, and are added in a fixed
  /// order.
  SensorGatherer(Slabs slabs, Index sensors, bool adds_parts, ferry::Communicator ranks);

  /// One row of the values of this rank's slab `local`. It need last only until the next call.
  using Row = std::function<std::span<const float>(std::size_t local, Index row)>;

  /// So many rows, each with a value for every sensor.
  std::span<const float> gather(Index rows, const Row& row_of);
  /// A value for every sensor.
  std::span<const float> gather(
      const std::function<std::vector<float>(std::size_t local)>& values_of);

 private:
  Slabs slabs_;
  Index sensors_;
  bool adds_parts_;
  ferry::Communicator ranks_;
  /// On rank 0, for each other rank: its sensors' numbers.
  std::vector<std::vector<Index>> numbers_;
  std::vector<float> own_;
  std::vector<float> ordered_;
};

}  // namespace sonotile::core

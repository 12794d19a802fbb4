#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/partition.hpp"
#include "models/common/streams.hpp"
#include "models/elastic/kernels/view.hpp"

namespace sonotile::core::elastic {

/// A slab's coefficients in the memory of a back end.
struct SlabMedium {
  std::array<MapKind, coefficient_count> kinds{};
  std::array<std::array<SegmentedMap, 3>, coefficient_count> maps;
  Index bytes = 0;
};

/// What the maps take for each point if they vary freely.
[[nodiscard]] int most_map_bytes(const Problem& problem);

/// An elastic medium, cut into slabs and held by a team's devices. It is read-only, so any number
/// of shots may use it.
class LoadedMedium {
 public:
  /// One of this rank's slabs.
  struct Share {
    /// Owns the memory of `medium`.
    std::unique_ptr<Backend> backend;
    SlabMedium medium;
  };

  /// Collective. Each map takes the smallest form that holds it exactly.
  LoadedMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool);

  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] std::span<const Share> shares() const { return shares_; }

 private:
  Partition partition_;
  std::vector<Share> shares_;
};

}  // namespace sonotile::core::elastic

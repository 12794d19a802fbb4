#include "engine/partition.hpp"

#include <numeric>

namespace sonotile::core {

Partition::Partition(const Grid& grid, Team workers) : team(std::move(workers)) {
  const std::vector<int> counts = team.ranks.all_gather_value(static_cast<int>(team.slabs.size()));
  decomposition = {std::reduce(counts.begin(), counts.end()), team.overlap,
                   team.overlap > 0 ? team.y_parts : 1};
  team.ranks.together([&] { check_decomposition(decomposition, grid); });
  first_slab = std::reduce(counts.begin(), counts.begin() + team.ranks.rank());
  for (int local = 0; local < counts[team.ranks.rank()]; ++local) {
    planes.push_back(blocks.emplace_back(block_of(decomposition, grid, first_slab + local)).planes);
  }
}

}  // namespace sonotile::core

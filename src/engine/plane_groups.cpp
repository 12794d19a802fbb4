#include "engine/plane_groups.hpp"

#include <algorithm>

namespace sonotile::core {
namespace {

/// A GPU works on pairs of rows. Neighbours along y must cut alike, though their rows may differ.
Index unit_of(const Block& block) {
  return block.rows.size() % 2 == 0 && block.overlap == 0 ? 1 : 2;
}

}  // namespace

int group_count(const Grid& grid, const Decomposition& decomposition) {
  // About 0.1 ms of an H100's time in each stage.
  constexpr Index group_points = Index{1} << 22;
  constexpr Index message_points = Index{1} << 16;
  const Index points = grid.points() / decomposition.slabs;
  if (!decomposition.local()) {
    const Index least = std::max(group_points, message_points * decomposition.slabs);
    // With sixteen, the copies are too small to keep a link busy.
    return static_cast<int>(std::clamp<Index>(points / least, 1, 8));
  }
  if (2 * points < group_points) return 1;
  return decomposition.y_parts == 1
             ? 2
             : static_cast<int>(std::clamp<Index>(points / group_points, 3, 4));
}

int chosen_groups(const Grid& grid, const Decomposition& decomposition, EarlySending choice) {
  if (choice == EarlySending::nowhere || decomposition.slabs == 1) return 1;
  return std::max(group_count(grid, decomposition),
                  choice == EarlySending::wherever_possible ? 3 : 1);
}

std::vector<PlaneGroup> even_groups(const Block& block, int count) {
  std::vector<PlaneGroup> groups;
  groups.reserve(count);
  for (int group = 0; group < count; ++group)
    groups.push_back({share_of({0, block.planes.size()}, group, count, unit_of(block))});
  return groups;
}

std::vector<PlaneGroup> edges_first(const Block& block, int overlap, int count) {
  const Index planes = block.planes.size();
  const Index unit = unit_of(block);
  const Range inner{round_up<Index>(overlap, unit), (planes - overlap) / unit * unit};
  std::vector<PlaneGroup> groups(count);
  if (count == 1 || inner.size() <= 0) {
    groups.front() = {{0, planes}};
    return groups;
  }
  groups.front() = {{0, inner.begin}, {inner.end, planes}};
  for (int group = 1; group < count; ++group)
    groups[group] = {share_of(inner, group - 1, count - 1, unit)};
  return groups;
}

}  // namespace sonotile::core

#include "engine/decomposition.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/layout.hpp"

namespace sonotile::core {
namespace {

void check_blocks(const Decomposition& decomposition, const Grid& grid) {
  const std::string blocks =
      setting("blocks", formatted("{}x{}", decomposition.y_parts, decomposition.z_parts()));
  if (grid.dimensions() < 3) throw Error("{} cuts along y and z, and this grid is 2D", blocks);
  for (const auto& [axis, parts] :
       {std::pair(1, decomposition.y_parts), std::pair(2, decomposition.z_parts())}) {
    const Index points = grid.axes.at(axis).points;
    if (parts == 1 || points / parts >= decomposition.overlap) continue;
    throw Error(
        "{} leaves {} of N{} = {} to a block, which is less than {}; use at most {} along {}, or a "
        "smaller overlap",
        blocks, counted(points / parts, "point"), "xyz"[axis], points,
        setting("overlap", std::to_string(decomposition.overlap)),
        counted(std::max<Index>(1, points / decomposition.overlap), "part"), "xyz"[axis]);
  }
}

/// Along y, and along z.
std::pair<Index, Index> most_parts(const Grid& grid, int overlap) {
  if (grid.axisymmetric()) return {1, 1};
  return {overlap == 0 ? 1 : std::max<Index>(1, rows_per_plane(grid) / overlap),
          std::max<Index>(1, plane_count(grid) / std::max(1, overlap))};
}

}  // namespace

void check_decomposition(const Decomposition& decomposition, const Grid& grid) {
  if (decomposition.y_parts > 1) {
    check_blocks(decomposition, grid);
    return;
  }
  const Index planes = plane_count(grid);
  const char* size = grid.dimensions() == 3 ? "Nz" : "Ny";
  if (grid.axisymmetric() && decomposition.slabs > 1) {
    throw Error("an axisymmetric run takes one slab, and this has {}; drop {}, and use one rank",
                decomposition.slabs, setting("slabs"));
  }
  if (const auto [most_y, most_z] = most_parts(grid, decomposition.overlap);
      most_y > 1 && possible_shapes(grid, decomposition.slabs, decomposition.overlap).empty()) {
    throw Error(
        "with {}, this grid takes at most {} along y and {} along z, and no such shape has "
        "{} blocks; use another number of slabs, a smaller overlap, or {}",
        setting("overlap", std::to_string(decomposition.overlap)), counted(most_y, "part"), most_z,
        decomposition.slabs, setting("decomposition", "exact"));
  }
  if (decomposition.slabs > planes) {
    throw Error("{} slabs are more than the {} of {}; use fewer {}, {} or ranks",
                decomposition.slabs, counted(planes, "plane"), size, setting("slabs"),
                setting("gpus"));
  }
  const Index thinnest = planes / decomposition.slabs;
  if (decomposition.local() && thinnest < decomposition.overlap) {
    throw Error(
        "{} is more than a slab's {} ({} = {} in {} slabs); use {} or less, at most {}, or {}",
        setting("overlap", std::to_string(decomposition.overlap)), counted(thinnest, "plane"), size,
        planes, decomposition.slabs, setting("overlap", std::to_string(thinnest)),
        counted(std::max<Index>(1, planes / decomposition.overlap), "slab"),
        setting("decomposition", "exact"));
  }
}

std::vector<Decomposition> possible_shapes(const Grid& grid, int slabs, int overlap) {
  const auto [most_y, most_z] = most_parts(grid, overlap);
  std::vector<Decomposition> shapes;
  for (int y_parts = 1; y_parts <= std::min<Index>(most_y, slabs); ++y_parts) {
    if (slabs % y_parts == 0 && slabs / y_parts <= most_z)
      shapes.push_back({slabs, overlap, y_parts});
  }
  return shapes;
}

int most_slabs(const Grid& grid, int overlap) {
  const auto [most_y, most_z] = most_parts(grid, overlap);
  return static_cast<int>(std::min<Index>(most_y * most_z, 1 << 20));
}

Range share_of(Range whole, Index part, Index parts, Index unit) {
  const Index units = ceil_div(whole.size(), unit);
  const auto bound = [&](Index i) {
    return std::min(whole.end, whole.begin + units * i / parts * unit);
  };
  return {bound(part), bound(part + 1)};
}

Range planes_of(const Decomposition& decomposition, const Grid& grid, int slab) {
  return share_of({0, plane_count(grid)}, slab / decomposition.y_parts, decomposition.z_parts());
}

Block block_of(const Decomposition& decomposition, const Grid& grid, int slab) {
  const int parts = decomposition.y_parts;
  return {planes_of(decomposition, grid, slab),
          share_of({0, rows_per_plane(grid)}, slab % parts, parts),
          parts > 1 ? decomposition.overlap : 0};
}

Block largest_block(const Grid& grid, const Decomposition& decomposition) {
  return {{0, ceil_div<Index>(plane_count(grid), decomposition.z_parts())},
          {0, ceil_div<Index>(rows_per_plane(grid), decomposition.y_parts)},
          decomposition.y_parts > 1 ? decomposition.overlap : 0};
}

Range columns_of(const Decomposition& decomposition, Index plane_columns, int slab) {
  return share_of({0, plane_columns}, slab, decomposition.slabs, column_unit);
}

}  // namespace sonotile::core

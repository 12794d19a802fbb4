#pragma once

#include <optional>
#include <vector>

#include "base/point_list.hpp"
#include "engine/array_list.hpp"
#include "engine/block.hpp"

// Where a slab's data lie: pure functions of the grid.

namespace sonotile::core {

/// The axis along which pencils run and slabs are cut: z, or y in 2D.
[[nodiscard]] inline int pencil_axis(const Grid& grid) { return grid.dimensions() - 1; }
[[nodiscard]] inline Index plane_count(const Grid& grid) {
  return grid.axes.at(pencil_axis(grid)).points;
}
[[nodiscard]] inline Index rows_per_plane(const Grid& grid) {
  return grid.rows() / plane_count(grid);
}

[[nodiscard]] inline Range rows_of(const Grid& grid, Range planes) {
  return {planes.begin * rows_per_plane(grid), planes.end * rows_per_plane(grid)};
}

[[nodiscard]] inline Block whole_planes(const Grid& grid, Range planes) {
  return {planes, {0, rows_per_plane(grid)}};
}
[[nodiscard]] inline Block whole_grid(const Grid& grid) {
  return whole_planes(grid, {0, plane_count(grid)});
}
[[nodiscard]] RowRuns runs_of(const Grid& grid, const Block& block);

/// Throws an Error if the grid is too large to be indexed.
[[nodiscard]] SlabShape shape_of(const Grid& grid, Range rows, int work_fields,
                                 const Preferences& preferences);

[[nodiscard]] SlabShape shape_of_block(const Grid& grid, const Block& block, int work_fields,
                                       const Preferences& preferences);

/// With no sensors, and with all pencils unless `pencils` says how many are the slab's.
[[nodiscard]] SlabExtent extent_of(const Grid& grid, const SlabShape& shape, Range planes,
                                   std::optional<Index> pencils = std::nullopt);

[[nodiscard]] SlabExtent extent_of_block(const Grid& grid, const SlabShape& shape,
                                         const Block& block,
                                         std::optional<Index> pencils = std::nullopt);

/// SlabView::column_taper, or nothing for whole planes. Its scale makes a transform there and back
/// multiply by the grid's points along y, as it does for them.
[[nodiscard]] std::vector<float> column_taper(const Grid& grid, const Block& block);

/// SlabView::layer_rows
[[nodiscard]] std::vector<int> layer_rows(const Grid& grid, int axis, const RowRuns& rows);
/// How many of the grid's rows before `row` lie in the layers of y or z.
[[nodiscard]] Index layer_rows_before(const Grid& grid, int axis, Index row);

/// The points of a list that lie in some rows. Those of an index list are sorted by position.
struct LocalPoints {
  /// From the first of the rows.
  std::vector<Index> positions;
  /// Their places in the whole list.
  std::vector<Index> numbers;
  /// For each run of rows, the places of its points in the whole list if that were sorted.
  std::vector<Range> sorted_places{};
};

[[nodiscard]] LocalPoints local_points(const Grid& grid, const PointList& positions,
                                       const RowRuns& rows);

[[nodiscard]] LocalPoints local_points(const Grid& grid, const std::vector<Index>& positions,
                                       const RowRuns& rows);

/// How many steps are queued at a time, if so many signals and samples pass in each.
[[nodiscard]] Index steps_per_batch(const Grid& grid, Index values_per_step,
                                    const Preferences& preferences);

}  // namespace sonotile::core

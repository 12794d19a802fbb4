#pragma once

#include <vector>

#include "model/recording.hpp"
#include "solver/backend.hpp"

// Where a slab's data lie: pure functions of the problem.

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

/// All but the kinds of the maps, which depend on their values.
[[nodiscard]] SlabTraits traits_of(const Problem& problem, const Recording& recording, Range rows,
                                   const Preferences& preferences);

/// AxisView::layer_rows
[[nodiscard]] std::vector<int> layer_rows(const Grid& grid, int axis, Range rows);

/// The points of a list that lie in some rows. Those of an index list are sorted by position.
struct LocalPoints {
  /// From the first of the rows.
  std::vector<Index> positions;
  /// Their places in the whole list.
  std::vector<Index> numbers;
};

[[nodiscard]] LocalPoints local_points(const Grid& grid, const std::vector<Index>& positions,
                                       Range rows);
[[nodiscard]] LocalPoints local_sensors(const Grid& grid, const SensorMask& mask, Range rows);

/// How many steps are queued at a time, between which signals go in and samples come out.
[[nodiscard]] Index steps_per_batch(const Problem& problem, const Recording& recording,
                                    const Preferences& preferences);

}  // namespace sonotile::core

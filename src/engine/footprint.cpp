#include "engine/footprint.hpp"

#include "engine/field_loader.hpp"

namespace sonotile::core {

Range largest_slab(const Grid& grid, const Decomposition& decomposition) {
  return {0, ceil_div<Index>(plane_count(grid), decomposition.slabs)};
}

Footprint engine_footprint(const Grid& grid, const SlabShape& shape,
                           const Decomposition& decomposition, bool by_messages) {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const Index rows = rows_of(grid, largest_slab(grid, decomposition)).size();
  const Index plane_columns = rows_per_plane(grid) * shape.pitch;
  double borrowed = 0;
  double packed = 0;
  if (decomposition.slabs > 1) {
    const PencilPlan plan = plan_pencils(decomposition, grid, plane_columns, 0);
    const double per_bin = sizeof(Bin) * real(shape.work_fields * plan.buffers());
    borrowed = per_bin * real(plan.buffer_bins());
    packed = per_bin * real(plan.outgoing_bins());
  }
  // Generous bounds on the tables that have an entry for each row, column or place on an axis.
  const double tables = 16 * real(rows + plane_columns) +
                        256 * real(shape.points[0] + shape.points[1] + shape.points[2]);
  const double loading_piece =
      sizeof(float) * real(shape.points[0]) *
      real(std::min(rows, rows_per_piece(grid)) + 2 * rows_per_plane(grid));
  const double certain = by_messages ? borrowed + packed : decomposition.local() ? borrowed : 0;
  return Footprint::between(certain, borrowed + packed + tables + loading_piece);
}

}  // namespace sonotile::core

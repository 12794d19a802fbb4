#include "engine/footprint.hpp"

#include "engine/field_loader.hpp"
#include "engine/pencil_plan.hpp"

namespace sonotile::core {

Range largest_slab(const Grid& grid, const Decomposition& decomposition) {
  return largest_block(grid, decomposition).planes;
}

Footprint engine_footprint(const Grid& grid, const SlabShape& shape,
                           const Decomposition& decomposition, bool by_messages) {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const Block block = largest_block(grid, decomposition);
  const Index rows = block.row_count();
  const Index plane_columns = (block.rows.size() + shape.borrowed_rows) * shape.pitch;
  double borrowed = 0;
  double packed = 0;
  if (decomposition.local()) {
    const double face = sizeof(Bin) * 2.0 * decomposition.overlap;
    if (decomposition.z_parts() > 1)
      borrowed = face * shape.work_fields * real(shape.bins_before(block.rows.size()));
    // Each set of fields that borrows rows has messages of its own, on both ways.
    constexpr int fields_in_sets = 8;
    if (block.overlap > 0)
      packed = 2 * face * fields_in_sets * real(block.planes.size() * shape.pitch);
  } else if (decomposition.slabs > 1) {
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
  const double certain = decomposition.local() ? borrowed : by_messages ? borrowed + packed : 0;
  return Footprint::between(certain, borrowed + packed + tables + loading_piece);
}

}  // namespace sonotile::core

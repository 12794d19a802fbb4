#include "engine/layout.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "engine/local_basis.hpp"

namespace sonotile::core {
namespace {

RowEnds row_ends_of(const Axis& x, Index alignment) {
  const Index low_end = round_up(x.pml_size, alignment);
  const Index high_begin = x.pml_size == 0
                               ? round_up(x.points, alignment)
                               : std::max(low_end, (x.points - x.pml_size) / alignment * alignment);
  return {static_cast<int>(low_end), static_cast<int>(high_begin),
          static_cast<int>(low_end + round_up(x.points, alignment) - high_begin)};
}

/// Offsets are 64-bit. Positions along an axis and the numbers of rows are not, and a
/// convolution takes up to four times its axis.
void check_extent(const Grid& grid) {
  constexpr Index longest_axis = Index{1} << 24;
  constexpr Index most_rows = (Index{1} << 31) - (Index{1} << 16);
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.axes.at(axis).points > longest_axis) {
      throw Error("N{} is {}; an axis can have at most {} points", "xyz"[axis],
                  grid.axes.at(axis).points, longest_axis);
    }
  }
  if (grid.rows() > most_rows) {
    throw Error("Ny times Nz is {}; it can be at most {}", grid.rows(), most_rows);
  }
}

}  // namespace

RowRuns runs_of(const Grid& grid, const Block& block) {
  const Range all = rows_of(grid, block.planes);
  if (block.rows.size() == rows_per_plane(grid)) return all;
  return {{all.begin + block.rows.begin, all.begin + block.rows.end},
          block.planes.size(),
          rows_per_plane(grid)};
}

SlabShape shape_of(const Grid& grid, Range rows, int work_fields, const Preferences& preferences) {
  const Index plane = rows_per_plane(grid);
  return shape_of_block(grid, whole_planes(grid, {rows.begin / plane, rows.end / plane}),
                        work_fields, preferences);
}

SlabShape shape_of_block(const Grid& grid, const Block& block, int work_fields,
                         const Preferences& preferences) {
  check_extent(grid);
  SlabShape shape{.dimensions = grid.dimensions(),
                  .work_fields = work_fields,
                  .odd_rows = block.row_count() % 2 != 0,
                  .row_ends = row_ends_of(grid.axes[0], preferences.row_end_alignment)};
  for (int axis = 0; axis < 3; ++axis) {
    shape.points[axis] = static_cast<int>(grid.axes.at(axis).points);
  }
  shape.pitch = round_up(shape.points[0] / 2 + 1, preferences.bin_alignment);
  if (block.overlap > 0) {
    shape.points[1] = static_cast<int>(block.rows.size());
    shape.borrowed_rows =
        static_cast<int>(local_length(block.rows.size(), block.overlap)) - shape.points[1];
    shape.plane_gap = shape.borrowed_rows * shape.pitch;
  }
  if (preferences.staggers_planes && shape.dimensions == 3 &&
      Index{shape.column_length()} * shape.pitch / preferences.bin_alignment % 2 == 0) {
    shape.plane_gap += preferences.bin_alignment;
  }
  return shape;
}

SlabExtent extent_of(const Grid& grid, const SlabShape& shape, Range planes,
                     std::optional<Index> pencils) {
  return extent_of_block(grid, shape, whole_planes(grid, planes), pencils);
}

SlabExtent extent_of_block(const Grid& grid, const SlabShape& shape, const Block& block,
                           std::optional<Index> pencils) {
  const RowRuns rows = runs_of(grid, block);
  SlabExtent extent{.points = rows.size() * shape.points[0],
                    .bins = shape.bins_before(rows.size()),
                    .layers = {rows.size() * shape.row_ends.stored}};
  for (int axis = 1; axis < shape.dimensions; ++axis) {
    for (Index run = 0; run < rows.count; ++run) {
      extent.layers[axis] += shape.points[0] * (layer_rows_before(grid, axis, rows.run(run).end) -
                                                layer_rows_before(grid, axis, rows.run(run).begin));
    }
  }
  extent.lines[1] = block.planes.size() * shape.pitch;
  extent.lines[pencil_axis(grid)] = pencils.value_or(block.rows.size() * shape.pitch);
  return extent;
}

std::vector<float> column_taper(const Grid& grid, const Block& block) {
  if (block.overlap == 0) return {};
  std::vector<float> taper = local_taper(block.rows.size(), block.overlap, 0);
  const double scale = static_cast<double>(grid.axes[1].points) / static_cast<double>(taper.size());
  for (float& weight : taper) weight = static_cast<float>(weight * scale);
  return taper;
}

Index layer_rows_before(const Grid& grid, int axis, Index row) {
  const Axis& along = grid.axes.at(axis);
  const auto before = [&](Index position) {
    return std::min(position, along.low_pml_size()) +
           std::max<Index>(0, position - along.points + along.pml_size);
  };
  const Index ny = grid.axes[1].points;
  const Index z = row / ny;
  if (axis == 1) return z * before(ny) + before(row % ny);
  return before(z) * ny + (before(z + 1) - before(z)) * (row % ny);
}

std::vector<int> layer_rows(const Grid& grid, int axis, const RowRuns& rows) {
  const Axis& along = grid.axes.at(axis);
  const Range interior{along.low_pml_size(), along.points - along.pml_size};
  std::vector<int> numbers;
  int next = 0;
  for (Index own = 0; own < rows.size(); ++own) {
    const Index row = rows.in_grid(own);
    const Index position = axis == 1 ? row % grid.axes[1].points : row / grid.axes[1].points;
    numbers.push_back(interior.contains(position) ? -1 : next++);
  }
  return numbers;
}

LocalPoints local_points(const Grid& grid, const PointList& positions, const RowRuns& rows) {
  const Index length = grid.axes[0].points;
  std::vector<Index> bounds;
  for (Index run = 0; run < rows.count; ++run)
    bounds.insert(bounds.end(), {rows.run(run).begin * length, rows.run(run).end * length});
  // Odd within a run.
  const auto interval_of = [&](Index position) {
    return std::ranges::upper_bound(bounds, position) - bounds.begin();
  };
  std::vector<Index> before(bounds.size() + 1);
  positions.each_entry([&](Index /*entry*/, Index position) { ++before[interval_of(position)]; });
  std::partial_sum(before.begin(), before.end(), before.begin());

  LocalPoints local;
  Index count = 0;
  for (Index run = 0; run < rows.count; ++run)
    count += local.sorted_places.emplace_back(Range{before[2 * run], before[2 * run + 1]}).size();
  if (count == 0) return local;
  local.positions.reserve(count);
  local.numbers.reserve(count);
  positions.each_entry([&](Index entry, Index position) {
    const Index interval = interval_of(position);
    if (interval % 2 == 0) return;
    local.positions.push_back(interval / 2 * rows.first.size() * length + position -
                              bounds[interval - 1]);
    local.numbers.push_back(entry);
  });
  if (std::ranges::is_sorted(local.positions)) return local;
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(local.positions[i], i); });
  for (Index& i : order) i = local.numbers[i];
  local.numbers = std::move(order);
  std::ranges::sort(local.positions);
  return local;
}

LocalPoints local_points(const Grid& grid, const std::vector<Index>& positions,
                         const RowRuns& rows) {
  const auto read = [&](Index first, std::span<Index> piece) {
    std::copy_n(positions.begin() + first, piece.size(), piece.begin());
  };
  return local_points(grid, PointList(std::ssize(positions), read), rows);
}

Index steps_per_batch(const Grid& grid, Index values_per_step, const Preferences& preferences) {
  // Few enough launches for a GPU's queue to hold two batches, and bounded staging buffers.
  constexpr Index most_steps = 32;
  constexpr Index most_values = Index{1} << 22;
  return std::clamp<Index>(
      std::min(most_values / (1 + values_per_step), preferences.batch_work / grid.points()), 1,
      most_steps);
}

}  // namespace sonotile::core

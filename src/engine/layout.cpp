#include "engine/layout.hpp"

#include <algorithm>

#include "base/error.hpp"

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

SlabShape shape_of(const Grid& grid, Range rows, int work_fields, const Preferences& preferences) {
  check_extent(grid);
  SlabShape shape{.dimensions = grid.dimensions(),
                  .work_fields = work_fields,
                  .odd_rows = rows.size() % 2 != 0,
                  .row_ends = row_ends_of(grid.axes[0], preferences.row_end_alignment)};
  for (int axis = 0; axis < 3; ++axis) {
    shape.points[axis] = static_cast<int>(grid.axes.at(axis).points);
  }
  shape.pitch = round_up(shape.points[0] / 2 + 1, preferences.bin_alignment);
  if (preferences.staggers_planes && shape.dimensions == 3 &&
      rows_per_plane(grid) * shape.pitch / preferences.bin_alignment % 2 == 0) {
    shape.plane_gap = preferences.bin_alignment;
  }
  return shape;
}

SlabExtent extent_of(const Grid& grid, const SlabShape& shape, Range planes,
                     std::optional<Index> pencils) {
  const Range rows = rows_of(grid, planes);
  SlabExtent extent{.points = rows.size() * shape.points[0],
                    .bins = shape.bins_before(rows.size()),
                    .layers = {rows.size() * shape.row_ends.stored}};
  for (int axis = 1; axis < shape.dimensions; ++axis) {
    extent.layers[axis] = shape.points[0] * (layer_rows_before(grid, axis, rows.end) -
                                             layer_rows_before(grid, axis, rows.begin));
  }
  extent.lines[1] = planes.size() * shape.pitch;
  extent.lines[pencil_axis(grid)] = pencils.value_or(rows_per_plane(grid) * shape.pitch);
  return extent;
}

Index layer_rows_before(const Grid& grid, int axis, Index row) {
  const Axis& along = grid.axes.at(axis);
  const auto before = [&](Index position) {
    return std::min(position, along.low_pml_size()) +
           std::max<Index>(0, position - along.points + along.pml_size);
  };
  const Index ny = grid.axes[1].points;
  return axis == 1 ? row / ny * before(ny) + before(row % ny) : before(row / ny) * ny;
}

std::vector<int> layer_rows(const Grid& grid, int axis, Range rows) {
  const Axis& along = grid.axes.at(axis);
  const Range interior{along.low_pml_size(), along.points - along.pml_size};
  std::vector<int> numbers;
  int next = 0;
  for (Index row = rows.begin; row < rows.end; ++row) {
    const Index position = axis == 1 ? row % grid.axes[1].points : row / grid.axes[1].points;
    numbers.push_back(interior.contains(position) ? -1 : next++);
  }
  return numbers;
}

LocalPoints local_points(const Grid& grid, const std::vector<Index>& positions, Range rows) {
  const Range own{rows.begin * grid.axes[0].points, rows.end * grid.axes[0].points};
  LocalPoints local;
  for (Index number = 0; number < std::ssize(positions); ++number) {
    if (own.contains(positions[number])) local.numbers.push_back(number);
  }
  const auto precedes = [&](Index a, Index b) { return positions[a] < positions[b]; };
  if (!std::ranges::is_sorted(local.numbers, precedes)) {
    std::ranges::stable_sort(local.numbers, precedes);
  }
  local.positions.reserve(local.numbers.size());
  for (const Index number : local.numbers) local.positions.push_back(positions[number] - own.begin);
  return local;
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

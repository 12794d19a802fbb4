#include "solver/layout.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "physics/operators.hpp"
#include "solver/elements.hpp"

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

SlabTraits traits_of(const Problem& problem, const Recording& recording, Range rows,
                     const Preferences& preferences) {
  const Grid& grid = problem.grid;
  check_extent(grid);
  const auto has_extremes = [](const Measures& measures) {
    return measures.any_of({Measure::max_all, Measure::min_all});
  };
  SlabTraits traits{.dimensions = grid.dimensions(),
                    .row_ends = row_ends_of(grid.axes[0], preferences.row_end_alignment),
                    .odd_rows = rows.size() % 2 != 0,
                    .stretched = grid.stretched(),
                    .axisymmetric = grid.axisymmetric(),
                    .nonlinear = problem.medium.nonlinear,
                    .absorption = physics::effective_absorption(problem.medium),
                    .velocity_extremes = has_extremes(recording.velocity),
                    .pressure_extremes = has_extremes(recording.pressure),
                    .whole_grid_tones = recording.pressure.has(Measure::amplitude_all),
                    .keeps_loss = keeps_loss(problem, recording)};
  for (int axis = 0; axis < 3; ++axis) {
    traits.points[axis] = static_cast<int>(grid.axes.at(axis).points);
  }
  traits.pitch = round_up(traits.points[0] / 2 + 1, preferences.bin_alignment);
  if (preferences.staggers_planes && traits.dimensions == 3 &&
      rows_per_plane(grid) * traits.pitch / preferences.bin_alignment % 2 == 0) {
    traits.plane_gap = preferences.bin_alignment;
  }
  for (const Source& source : problem.sources) {
    (source.kind == SourceKind::pressure ? traits.pressure_source : traits.velocity_sources) = true;
  }
  return traits;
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

LocalPoints local_sensors(const Grid& grid, const SensorMask& mask, Range rows) {
  LocalPoints local = local_points(grid, mask.points, rows);
  Index number = 0;
  for (const Cuboid& cuboid : mask.cuboids) {
    const auto& [xs, ys, zs] = cuboid.extent;
    for (Index z = zs.begin; z < zs.end; ++z) {
      for (Index y = ys.begin; y < ys.end; ++y, number += xs.size()) {
        const Index row = y + grid.axes[1].points * z;
        if (!rows.contains(row)) continue;
        for (Index x = xs.begin; x < xs.end; ++x) {
          local.positions.push_back(x + grid.axes[0].points * (row - rows.begin));
          local.numbers.push_back(number + x - xs.begin);
        }
      }
    }
  }
  return local;
}

Index steps_per_batch(const Problem& problem, const Recording& recording,
                      const Preferences& preferences) {
  // Few enough launches for a GPU's queue to hold two batches, and bounded staging buffers.
  constexpr Index most_steps = 32;
  constexpr Index most_values = Index{1} << 22;
  Index values = 1 + std::ssize(series_results(problem.grid, recording)) * sampled_values(problem);
  for (const Source& source : problem.sources) values += source.columns();
  return std::clamp<Index>(
      std::min(most_values / values, preferences.batch_work / problem.grid.points()), 1,
      most_steps);
}

}  // namespace sonotile::core

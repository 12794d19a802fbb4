#include "solver/footprint.hpp"

#include <algorithm>

#include "solver/accumulators.hpp"
#include "solver/layout.hpp"
#include "solver/medium.hpp"

namespace sonotile {

Footprint footprint_of(const Problem& problem, const Recording& recording,
                       const Decomposition& decomposition, const Preferences& preferences) {
  const Grid& grid = problem.grid;
  const int dimensions = grid.dimensions();
  const auto planes = ceil_div<Index>(plane_count(grid), decomposition.slabs);
  const Index rows = planes * rows_per_plane(grid);
  const SlabTraits traits = traits_of(problem, recording, {0, rows}, preferences);
  const Index plane_columns = rows_per_plane(grid) * traits.pitch;

  // In doubles, since a file may claim a grid whose bytes overflow.
  const auto real = [](Index count) { return static_cast<double>(count); };
  const double row = sizeof(float) * real(traits.points[0]);
  const double field = row * real(rows);
  const double spectrum = sizeof(Bin) * real(plane_columns + traits.plane_gap) * real(planes);

  double bytes = work_field_count * spectrum + (dimensions + 1) * field;
  bytes += field * real(std::ssize(accumulated_results(grid, recording)));
  const Index layer_planes = std::min(
      planes, grid.axes.at(pencil_axis(grid)).pml_size * (decomposition.slabs == 1 ? 2 : 1));
  bytes += sizeof(float) * real(rows) * traits.row_ends.stored +
           row * real(layer_planes * rows_per_plane(grid));
  if (dimensions == 3) bytes += row * real(2 * grid.axes[1].pml_size * planes);

  double streamed = real(std::ssize(series_results(grid, recording)) * problem.sensors.size());
  for (const Source& source : problem.sources) {
    if (source.mode == SourceMode::corrected) bytes += field;
    bytes += sizeof(Index) * real(rows) + sizeof(int) * real(std::ssize(source.points));
    streamed += real(source.columns());
  }
  const double per_sensor = sizeof(Index) + real(accumulator_bytes_per_sensor(grid, recording));
  bytes += (per_sensor * real(problem.sensors.size()) +
            2 * sizeof(float) * streamed * real(steps_per_batch(problem, recording, preferences))) /
           decomposition.slabs;

  double borrowed = 0;
  double packed = 0;
  if (decomposition.slabs > 1) {
    const PencilPlan plan = plan_pencils(decomposition, grid, plane_columns, 0);
    const double per_bin = sizeof(Bin) * real(work_field_count * plan.buffers());
    borrowed = per_bin * real(plan.buffer_bins());
    packed = per_bin * real(plan.loan_bins());
  }
  const int maps = varying_coefficients(problem);
  // Generous bounds on the tables that have an entry for each row, column or place on an axis.
  const double tables = 16 * real(rows + plane_columns) +
                        256 * real(traits.points[0] + traits.points[1] + traits.points[2]);
  const auto whole = [](double count) { return static_cast<Index>(std::min(count, 0x1p52)); };
  return {.least = whole(bytes + (decomposition.local() ? borrowed : 0)),
          .most = whole(bytes + borrowed + packed + tables + maps * field)};
}

}  // namespace sonotile

#include "solver/footprint.hpp"

#include <algorithm>

#include "physics/settling.hpp"
#include "solver/accumulators.hpp"
#include "solver/elements.hpp"
#include "solver/field_loader.hpp"
#include "solver/layout.hpp"
#include "solver/medium.hpp"
#include "stages/energy_work.hpp"

namespace sonotile::core {
namespace {

/// Bytes are counted in doubles, since a file may claim a grid whose bytes overflow.
double real(Index count) { return static_cast<double>(count); }

}  // namespace

Index sampled_sensors(const Problem& problem, const Recording& recording) {
  const bool sampled = recording.pressure.any_at_sensors() || recording.velocity.any_at_sensors();
  return sampled ? sampled_values(problem) : 0;
}

double streaming_bytes(const Problem& problem, const Recording& recording,
                       const Preferences& preferences) {
  double values =
      real(std::ssize(series_results(problem.grid, recording))) * real(sampled_values(problem));
  for (const Source& source : problem.sources) values += real(source.columns());
  return 2 * sizeof(float) * values * real(steps_per_batch(problem, recording, preferences));
}

Index map_bytes(const SlabTraits& traits, const SlabView& slab) {
  return slab.points * (Index{sizeof(float)} * std::ranges::count(traits.maps, MapKind::field) +
                        (slab.segments != nullptr ? 1 : 0));
}

Footprint footprint_of(const Problem& problem, const Recording& recording,
                       const Decomposition& decomposition, const Preferences& preferences,
                       bool by_messages) {
  const Grid& grid = problem.grid;
  const int dimensions = grid.dimensions();
  const auto planes = ceil_div<Index>(plane_count(grid), decomposition.slabs);
  const Index rows = planes * rows_per_plane(grid);
  const SlabTraits traits = traits_of(problem, recording, {0, rows}, preferences);
  const Index plane_columns = rows_per_plane(grid) * traits.pitch;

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

  for (const Source& source : problem.sources) {
    if (source.mode == SourceMode::corrected) bytes += field;
    bytes += sizeof(Index) * real(rows) + sizeof(int) * real(std::ssize(source.points));
    if (!source.weights) continue;
    bytes += ((sizeof(Index) + sizeof(float)) * real(source.weights->rows()) +
              (sizeof(int) + sizeof(float)) * real(source.weights->entries())) /
             decomposition.slabs;
  }
  const double place =
      problem.sensors.elements ? terms_per_part * (sizeof(Index) + sizeof(float)) : sizeof(Index);
  const double per_sensor = place + real(accumulator_bytes_per_sensor(grid, recording));
  bytes += (per_sensor * real(sampled_sensors(problem, recording)) +
            streaming_bytes(problem, recording, preferences)) /
           decomposition.slabs;

  double borrowed = 0;
  double packed = 0;
  if (decomposition.slabs > 1) {
    const PencilPlan plan = plan_pencils(decomposition, grid, plane_columns, 0);
    const double per_bin = sizeof(Bin) * real(work_field_count * plan.buffers());
    borrowed = per_bin * real(plan.buffer_bins());
    packed = per_bin * real(plan.outgoing_bins());
  }
  const int maps = varying_coefficients(problem);
  // Generous bounds on the tables that have an entry for each row, column or place on an axis.
  const double tables = 16 * real(rows + plane_columns) +
                        256 * real(traits.points[0] + traits.points[1] + traits.points[2]);
  const double watches =
      sizeof(EnergyReading) * real(energy_work::reading_count(rows * traits.points[0])) +
      real(physics::witness_bytes(recording));
  const double loading_piece = row * real(std::min(rows, rows_per_piece(grid)));
  const double certain = by_messages ? borrowed + packed : decomposition.local() ? borrowed : 0;
  return Footprint::between(
      bytes + certain, bytes + borrowed + packed + tables + watches + loading_piece + maps * field);
}

}  // namespace sonotile::core

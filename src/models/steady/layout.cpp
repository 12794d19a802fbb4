#include "models/steady/layout.hpp"

#include <algorithm>
#include <cstdint>

#include "models/steady/kernels/reading_work.hpp"

namespace sonotile::core::steady {
namespace {

/// One point of each run of so many is a witness.
Index witness_spacing(const Grid& grid) { return std::clamp<Index>(grid.points() >> 13, 1, 32); }

}  // namespace

Traits traits_of(const Problem& problem, const Scheme& scheme, Range rows,
                 const Preferences& preferences) {
  const auto varies = [&](InputField field) { return !problem.medium.uniform_value(field); };
  const auto holds = [&](Quantity quantity) { return !scheme.held.at(ordinal(quantity)).empty(); };
  const auto kind = [](bool field) { return field ? MapKind::field : MapKind::uniform; };
  const bool absorbs = tuning_of(problem.medium, scheme.frequency).loss_scale != 0;
  const bool buoyancy = varies(InputField::density) || holds(Quantity::velocity_x) ||
                        holds(Quantity::velocity_y) || holds(Quantity::velocity_z);
  const bool medium = buoyancy || holds(Quantity::pressure) || varies(InputField::sound_speed) ||
                      (absorbs && varies(InputField::absorption));
  Traits traits{shape_of(problem.grid, rows, work_field_count, preferences),
                {.maps = {kind(medium), kind(medium), kind(medium && absorbs), kind(buoyancy)},
                 .spread_force = scheme.drives_velocity}};
  for (int axis = 0; axis < traits.dimensions; ++axis) {
    traits.layer_points[axis] = static_cast<int>(problem.grid.axes.at(axis).pml_size);
  }
  return traits;
}

void list_arrays(const Traits& traits, View& view, ArrayList& list) {
  for (int field = 0; field < work_field_count; ++field) list.work_field(view.work[field]);
  for (int map = 0; map < coefficient_count; ++map) {
    float* values = nullptr;
    if (traits.maps[map] == MapKind::field) list.lasting_field(values);
    view.maps[map].values = values;
  }
  for (float*& memory : view.row_memory) list.layers(memory, 0);
  for (int axis = 1; axis < traits.dimensions; ++axis) {
    AxisView& along = view.axes[axis];
    for (Bin*& memory : along.memory)
      list.along_lines(memory, axis, Index{2} * traits.layer_points[axis]);
    if (traits.maps[ordinal(Coefficient::buoyancy)] == MapKind::field) {
      list.lasting_along_lines(along.buoyancy, axis, traits.points[axis]);
    }
  }
  for (float*& part : view.force) {
    if (traits.spread_force) list.lasting_field(part);
  }
}

std::vector<Index> witnesses_in(const Grid& grid, Range rows) {
  const Index spacing = witness_spacing(grid);
  const Range own{rows.begin * grid.axes[0].points, rows.end * grid.axes[0].points};
  std::vector<Index> positions;
  positions.reserve(own.size() / spacing + 2);
  for (Index run = own.begin / spacing; run * spacing < own.end; ++run) {
    // Points on a lattice could all be nodes of one mode.
    const std::uint64_t hash = static_cast<std::uint64_t>(run) * 0x9e3779b97f4a7c15U;
    const Index position =
        run * spacing + static_cast<Index>((hash ^ hash >> 29U) * hash >> 40U) % spacing;
    if (own.contains(position)) positions.push_back(position - own.begin);
  }
  return positions;
}

Footprint footprint_of(const Problem& problem, const Scheme& scheme, Index driven_points,
                       bool with_velocities, const Decomposition& decomposition,
                       const Preferences& preferences, bool by_messages) {
  const Grid& grid = problem.grid;
  const Range planes = largest_slab(grid, decomposition);
  const Traits traits = traits_of(problem, scheme, rows_of(grid, planes), preferences);
  const auto pencils = round_up<Index>(
      ceil_div<Index>(rows_per_plane(grid) * traits.pitch, decomposition.slabs), line_group);
  View view;
  ArrayList arrays(extent_of(grid, traits, planes, pencils));
  list_arrays(traits, view, arrays);

  const auto points = static_cast<double>(arrays.extent().points);
  const double witnesses = points / static_cast<double>(witness_spacing(grid));
  const double bytes = arrays.bytes() + witnesses * (sizeof(Index) + 2 * sizeof(Bin)) +
                       (with_velocities ? sizeof(float) * points : 0);
  const double drive = (sizeof(Index) + sizeof(Bin)) * static_cast<double>(driven_points);
  // Sensors are read in pieces.
  const double rest = sizeof(Reading) * reading_count(1 << 30) +
                      (sizeof(Index) + sizeof(float)) *
                          static_cast<double>(std::min(problem.sensors.size(), sensors_per_piece));
  return Footprint::between(bytes, bytes + drive + rest)
      .plus(engine_footprint(grid, traits, decomposition, by_messages));
}

}  // namespace sonotile::core::steady

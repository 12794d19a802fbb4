#include "models/elastic/layout.hpp"

#include <algorithm>
#include <limits>

#include "models/common/wave_sizes.hpp"
#include "models/elastic/kernels/energy_work.hpp"
#include "models/elastic/medium.hpp"

namespace sonotile::core::elastic {

std::vector<Quantity> components_of(const Grid& grid) {
  std::vector<Quantity> components;
  for (int number = 1; number < quantity_count; ++number) {
    const auto quantity = static_cast<Quantity>(number);
    if (axes_of(quantity).second < grid.dimensions()) components.push_back(quantity);
  }
  return components;
}

bool holds_a_part(const Problem& problem, const Source& source) {
  return source.kind <= SourceKind::velocity_z && source.mode == SourceMode::dirichlet &&
         !problem.elasticity.holds_whole_velocity;
}

Fields::Fields(const Problem& problem) {
  const int last = pencil_axis(problem.grid);
  const bool viscous = problem.elasticity.viscous;
  const auto add_derivatives = [&](int axis) {
    for (int i = 0; i < (viscous ? 2 : 1); ++i) scratch.derivatives[axis][i] = count++;
  };
  components.fill(no_field);
  add_derivatives(last);
  for (int axis = 0; axis <= last; ++axis) {
    components.at(ordinal(velocity_along(axis))) = count++;
    components.at(ordinal(stress_of(axis, last))) = count++;
    if (viscous) scratch.gains[axis] = count++;
  }
  in_pencils = count;

  if (last == 2) add_derivatives(1);
  for (const Quantity quantity : components_of(problem.grid)) {
    if (of(quantity) == no_field) components.at(ordinal(quantity)) = count++;
  }
  if (std::ranges::any_of(problem.sources,
                          [&](const Source& source) { return holds_a_part(problem, source); })) {
    // A velocity's update leaves the derivatives of the gains unused.
    scratch.derivatives[0][0] = viscous ? scratch.derivatives[1][1] : count++;
  }
}

Traits traits_of(const Problem& problem, Range rows, const Preferences& preferences) {
  Traits traits{shape_of(problem.grid, rows, Fields(problem).in_pencils, preferences),
                {.viscous = problem.elasticity.viscous}};
  // Real rows have no extra bin. The CPU keeps its room, which spreads a column over the cache.
  if (!preferences.staggers_planes)
    traits.pitch = round_up(ceil_div(traits.points[0], 2), preferences.bin_alignment);
  return traits;
}

void list_arrays(const Problem& problem, const Recording& recording, View& view, ArrayList& list) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const Grid& grid = problem.grid;
  for (Bin*& field : std::span(view.work).first(Fields(problem).count)) list.work_field(field);
  for (const Quantity quantity : components_of(grid)) {
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      if (has_part(quantity, axis))
        list.layers(view.components[ordinal(quantity)].parts[axis], axis);
    }
  }
  if (problem.initial_pressure) list.lasting_field(view.initial_pressure);
  for (const Source& source : problem.sources) {
    SourceView& own = view.sources[ordinal(source.kind)];
    list.add(own.injected, own.count);
    if (holds_a_part(problem, source)) list.add(own.rest, own.count);
  }
  for (const auto& [quantity, measure, harmonic] : all_results(grid, recording)) {
    ChannelView& channel = view.channels[ordinal(quantity)];
    if (measure == Measure::rms) list.per_sensor(channel.sum_of_squares);
    if (measure == Measure::max) list.per_sensor(channel.max, -infinity);
    if (measure == Measure::min) list.per_sensor(channel.min, infinity);
    if (measure == Measure::max_all) list.field(view.max_all[ordinal(quantity)], -infinity);
    if (measure == Measure::min_all) list.field(view.min_all[ordinal(quantity)], infinity);
  }
}

Footprint footprint_of(const Problem& problem, const Recording& recording,
                       const Decomposition& decomposition, const Preferences& preferences,
                       bool by_messages) {
  const Grid& grid = problem.grid;
  const Range planes = largest_slab(grid, decomposition);
  const Traits traits = traits_of(problem, rows_of(grid, planes), preferences);
  SlabExtent extent = extent_of(grid, traits, planes);
  extent.sensors = ceil_div<Index>(sampled_sensors(problem, recording), decomposition.slabs);
  View view;
  double bytes = transducer_bytes(problem, recording, preferences, decomposition.slabs);
  for (const Source& source : problem.sources) {
    view.sources[ordinal(source.kind)].count = source.points.size();
    bytes += sizeof(Index) * static_cast<double>(source.points.size());
  }
  ArrayList arrays(extent);
  list_arrays(problem, recording, view, arrays);
  bytes += arrays.bytes();
  const double maps = most_map_bytes(problem) * static_cast<double>(extent.points);
  return Footprint::between(bytes,
                            bytes + maps + sizeof(EnergyReading) * MeasureEnergy::most_readings)
      .plus(engine_footprint(grid, traits, decomposition, by_messages));
}

}  // namespace sonotile::core::elastic

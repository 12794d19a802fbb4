#include "models/heat/layout.hpp"

#include <algorithm>

#include "models/heat/jump_plan.hpp"

namespace sonotile::core::heat {
namespace {

std::map<std::string, std::set<double>> steps_by_map(const Problem& problem) {
  std::map<std::string, std::set<double>> steps;
  const auto note = [&](const std::string& map, double dt) {
    if (!problem.maps.at(map) || problem.boundary == Boundary::conducting) steps[map].insert(dt);
  };
  for (const Segment& segment : problem.protocol.segments()) {
    if (segment.scale != 0) note(source_name(segment.source), segment.dt);
    if (problem.is_perfused()) note(ambient_map.dataset, segment.dt);
  }
  return steps;
}

}  // namespace

Layout::Layout(const Problem& problem, const Method& method)
    : work_fields(
          problem.is_filtered() ? 2 : problem.grid.dimensions() + (problem.is_perfused() ? 1 : 0)),
      arrays{Array::rise, Array::dose, Array::peak},
      jumps(method.jumps && std::ranges::any_of(problem.protocol.parts(), [](const auto& part) {
              return part.repeats >= fewest_jumped_repeats;
            })) {
  const bool carries =
      jumps || !method.substeps || problem.protocol.steps() > most_plain_sums / *method.substeps;
  if (carries || problem.is_field(start_map) || problem.boundary == Boundary::conducting)
    arrays.insert(Array::carried_rise);
  if (jumps || (method.outputs.need_dose() && (carries || problem.has(first_dose_map))))
    arrays.insert(Array::carried_dose);
  if (jumps) {
    arrays.insert({Array::repeat_peak, Array::node_start, Array::node_change,
                   Array::node_peak_offset, Array::node_dose_offset});
  }
  if (!method.substeps)
    arrays.insert({Array::earlier_rise, Array::earlier_dose, Array::earlier_peak});
  for (const auto& [map, steps] : steps_by_map(problem)) {
    const FilteredMap& place = filtered[map] = {{steps.begin(), steps.end()}, slots};
    slots += place.slots();
  }
}

void list_arrays(const Layout& layout, View& view, ArrayList& list) {
  for (int field = 0; field < layout.work_fields; ++field) list.work_field(view.work[field]);
  for (const Array array : layout.arrays) {
    if (array >= Array::earlier_rise) {
      list.lasting_field(view.arrays[ordinal(array)]);
    } else {
      list.field(view.arrays[ordinal(array)]);
    }
  }
  list.fields(view.arrays[ordinal(Array::first_slot)], layout.slots);
  view.arrays[ordinal(Array::scratch)] = reinterpret_cast<float*>(view.work[spare_field]);
}

Footprint footprint_of(const Problem& problem, const Domain& domain, const Method& method,
                       const Decomposition& decomposition, const Preferences& preferences,
                       bool by_messages) {
  const Grid& grid = domain.grid();
  const Layout layout(problem, method);
  const Decomposition exact{decomposition.slabs};
  const Range planes = largest_slab(grid, exact);
  const SlabShape shape = shape_of(grid, rows_of(grid, planes), layout.work_fields, preferences);
  View view;
  ArrayList arrays(extent_of(grid, shape, planes));
  list_arrays(layout, view, arrays);

  const auto points = static_cast<double>(arrays.extent().points);
  double maps = 0;
  for (int which = 0; which < coefficient_count; ++which)
    maps += varies(problem, static_cast<Coefficient>(which)) ? sizeof(float) * points : 0;
  const bool has_faces = varies_by_axis(problem);
  if (has_faces) maps += sizeof(float) * points * (grid.dimensions() - 1);
  const double mirrored = domain.is_continued() || has_faces
                              ? sizeof(float) * static_cast<double>(problem.grid.points())
                              : 0;
  const Index sensors = method.outputs.series ? std::ssize(problem.sensors) : 0;
  const auto sampling = static_cast<double>(
      sensors * (2 + 2 * steps_per_batch(grid, sensors, preferences)) * Index{sizeof(float)});
  return Footprint::between(arrays.bytes(), arrays.bytes() + maps + mirrored + sampling + 0x1p16)
      .plus(engine_footprint(grid, shape, exact, by_messages));
}

}  // namespace sonotile::core::heat

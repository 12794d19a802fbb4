#include "checkpoint/heat_checkpoint.hpp"

namespace sonotile::core {
namespace {

std::size_t part_of(const std::string& map) {
  const bool drives =
      map.starts_with('Q') || map == heat::start_map.dataset || map == heat::first_dose_map.dataset;
  return drives ? sources_part : medium_part;
}

InputDigests digest_heat_description(const heat::Problem& problem) {
  std::array<Digest, input_parts.size()> parts;
  auto& [grid, medium, sources, sensors] = parts;
  grid.add(ordinal(problem.boundary));
  for (const Axis& axis : problem.grid.axes) grid.add(axis.points, axis.spacing);
  medium.add(problem.diffusion_reference.value_or(-1), problem.perfusion_reference.value_or(-1));
  for (const auto& [map, uniform] : problem.maps) {
    parts.at(part_of(map)).add_list(std::vector(map.begin(), map.end()));
    parts.at(part_of(map)).add(uniform.has_value(), uniform.value_or(0));
  }
  for (const heat::Segment& segment : problem.protocol.segments())
    sources.add(segment.steps, segment.dt, segment.scale, segment.source);
  for (const heat::Protocol::Part& part : problem.protocol.parts())
    sources.add(part.segment, part.members.size(), part.repeats);
  sensors.add_list(problem.sensors);
  return {grid.value(), medium.value(), sources.value(), sensors.value()};
}

}  // namespace

InputDigester digester_of(const HeatInput& input) {
  const auto add_bulk = [&](int share, int shares, InputDigests& digests) {
    const Index row_bytes = input.problem().grid.axes[0].points * Index{sizeof(float)};
    input.read_fields(share, shares, [&](const std::string& map, Index row, auto values) {
      // The map's name sets its rows apart from all others'.
      const auto first = static_cast<Index>(hash_of(std::as_bytes(std::span(map)), 0) >> 2U);
      digests.at(part_of(map)) += checksum_of(std::as_bytes(values), row_bytes, first + row);
    });
  };
  return {[&] { return digest_heat_description(input.problem()); }, add_bulk};
}

SavedState heat_state(const heat::Solver& solver, Index sensors, HeatOutput* output) {
  SavedState state{solver.saved_arrays()};
  if (sensors == 0) return state;
  state.series.push_back(
      {heat::series_name, 0, sensors,
       [=](Index first, std::span<float> values) { output->read_series(first, values); },
       [=](Index first, std::span<const float> values) { output->write_series(first, values); }});
  return state;
}

}  // namespace sonotile::core

#include "io/heat_rules.hpp"

#include "base/error.hpp"

namespace sonotile::core {
namespace {

constexpr Index most_segments_listed = Index{1} << 22;

std::vector<heat::Segment> read_segments(const InputContents& contents) {
  const Index count = contents.list_length("segment_steps");
  if (count > most_segments_listed) {
    throw Error("segment_steps has {} entries; it may have at most {}, so use segment_repeats",
                count, most_segments_listed);
  }
  const auto listed = [&](const char* name) {
    if (const Index length = contents.list_length(name); length != count)
      throw Error("{} has {} entries; it must have {}, like segment_steps", name, length, count);
    return name;
  };
  if (count == 0) return {};
  const std::vector<Index> steps = contents.integers("segment_steps");
  const std::vector<float> dts = contents.reals(listed("segment_dt"));
  const std::vector<float> scales = contents.reals(listed("segment_Q_scale"));
  const std::vector<Index> sources = contents.find("segment_Q_index")
                                         ? contents.integers(listed("segment_Q_index"))
                                         : std::vector<Index>(count, 1);
  std::vector<heat::Segment> segments(count);
  for (Index i = 0; i < count; ++i) segments[i] = {steps[i], dts[i], scales[i], sources[i]};
  return segments;
}

std::vector<heat::RepeatRow> read_repeats(const InputContents& contents) {
  const std::optional<Shape> shape = contents.find("segment_repeats");
  if (!shape || element_count(*shape) == 0) return {};
  const Index count = element_count(*shape) / 3;
  if (!same_layout(*shape, {count, 3}) || count > most_segments_listed) {
    throw Error("segment_repeats has shape {}; it must be (1, rows, 3), with at most {} rows",
                describe(*shape), most_segments_listed);
  }
  const std::vector<Index> values = contents.integers("segment_repeats");
  std::vector<heat::RepeatRow> rows(count);
  for (Index i = 0; i < count; ++i) rows[i] = {values[3 * i], values[3 * i + 1], values[3 * i + 2]};
  return rows;
}

void read_heat_maps(const InputContents& contents, heat::Problem& problem) {
  const auto read = [&](FieldRule rule) {
    problem.maps[rule.dataset] = contents.value_or_field(rule, problem.grid);
  };
  for (const FieldRule& rule : heat::tissue_maps) {
    if (contents.find(rule.dataset)) read(rule);
  }
  const std::set<Index> sources = problem.sources();
  heat::require_tissue(problem, !sources.empty());
  for (const Index source : sources) {
    const std::string name = heat::source_name(source);
    if (!contents.find(name)) {
      throw Error("dataset {} is missing, but a segment heats with map {} (segment_Q_index)", name,
                  source + 1);
    }
    read({name.c_str(), Bound::finite});
  }
  read(heat::start_map);
  if (contents.find(heat::first_dose_map.dataset)) read(heat::first_dose_map);
}

}  // namespace

heat::Problem validate_heat_input(const InputContents& contents) {
  (void)contents.minor_version();
  if (!contents.find("segment_steps") && contents.find("c0"))
    throw Error("it has c0 and no segment_steps, so it describes a wave; run it without 'heat'");
  heat::Problem problem{.grid = contents.grid_size()};
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis)
    problem.grid.axes.at(axis).spacing =
        contents.real(formatted("d{}", "xyz"[axis]), Bound::positive);
  problem.protocol = {read_segments(contents), read_repeats(contents), {"segment_", 1}};
  read_heat_maps(contents, problem);

  const auto reference = [&](const char* name) {
    return contents.find(name) ? std::optional(contents.real(name, Bound::not_negative))
                               : std::nullopt;
  };
  problem.diffusion_reference = reference("diffusion_coeff_ref");
  problem.perfusion_reference = reference("perfusion_coeff_ref");
  if (contents.find("boundary_condition"))
    problem.boundary = static_cast<heat::Boundary>(contents.integer("boundary_condition", 0, 2));
  if (const auto map = problem.varying_map(); map && problem.boundary != heat::Boundary::periodic) {
    throw Error(
        "boundary_condition is {}, but {} is a field; a heterogeneous medium must be periodic (0)",
        ordinal(problem.boundary), *map);
  }
  if (contents.find("sensor_mask_index"))
    problem.sensors =
        contents.positions("sensor_mask_index", problem.grid, most_sensors(problem.grid)).all();
  return problem;
}

}  // namespace sonotile::core

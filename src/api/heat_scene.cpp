#include "api/heat_scene.hpp"

#include <algorithm>
#include <cmath>

#include "api/boundary.hpp"
#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "engine/layout.hpp"
#include "models/heat/units.hpp"

namespace sonotile {
namespace api {
namespace {

constexpr Index most_asked_substeps = 1'000'000;

void each_map_of(const Tissue& tissue,
                 const std::function<void(const char* name, const Field&)>& visit) {
  // In the order of core::heat::tissue_maps.
  const std::array maps{&tissue.thermal_conductivity,
                        &tissue.diffusion_coeff,
                        &tissue.density,
                        &tissue.specific_heat,
                        &tissue.perfusion_coeff,
                        &tissue.blood_density,
                        &tissue.blood_specific_heat,
                        &tissue.blood_perfusion_rate,
                        &tissue.blood_ambient_temperature};
  static_assert(maps.size() == core::heat::tissue_maps.size());
  for (std::size_t i = 0; i < maps.size(); ++i) {
    if (const std::optional<Field>& map = *maps.at(i))
      visit(core::heat::tissue_maps.at(i).dataset, *map);
  }
}

core::heat::Protocol protocol_of(const Protocol& protocol) {
  std::vector<core::heat::Segment> segments;
  segments.reserve(protocol.segments.size());
  for (const auto& [steps, dt, scale, source] : protocol.segments)
    segments.push_back({steps, dt, scale, source});
  return {std::move(segments), protocol.repeats, {}};
}

core::heat::Outputs outputs_named(const std::vector<std::string>& record) {
  using core::heat::Outputs;
  static const std::map<std::string_view, bool Outputs::*> members{
      {"T_final", &Outputs::final},     {"T_max", &Outputs::peak},
      {"cem43", &Outputs::dose},        {"lesion", &Outputs::lesion},
      {"lesion_map", &Outputs::lesion}, {"lesion_size", &Outputs::lesion},
      {"T", &Outputs::series},          {"T_raw", &Outputs::series}};
  Outputs outputs;
  for (const std::string& name : record) {
    const auto member = members.find(name);
    if (member == members.end())
      refuse("record has '{}'; it takes T_final, T_max, cem43, lesion and T", name);
    outputs.*member->second = true;
  }
  return outputs;
}

}  // namespace

HeatScene::HeatScene(const Grid& grid, const Tissue& tissue, const std::vector<Field>& sources,
                     const Protocol& protocol, const HeatOptions& options)
    : shape_(grid.shape()),
      problem_{.boundary = static_cast<core::heat::Boundary>(options.faces),
               .bounded_axes = grid.dimensions(),
               .diffusion_reference = tissue.diffusion_coeff_ref,
               .perfusion_reference = tissue.perfusion_coeff_ref,
               .protocol = protocol_of(protocol)},
      method_{outputs_named(options.record), options.jumps.value_or(!options.substeps),
              options.substeps} {
  if (grid.options().axisymmetric)
    refuse("grid is axisymmetric, but heat takes only Cartesian grids");
  if (options.substeps && (*options.substeps < 1 || *options.substeps > most_asked_substeps))
    refuse("substeps is {}; it must be from 1 to {}", *options.substeps, most_asked_substeps);
  for (int axis = 0; axis < grid.dimensions(); ++axis)
    problem_.grid.axes.at(axis) = {shape_[axis], static_cast<float>(grid.spacing()[axis])};
  place_sensors(options.sensors);
  if (!method_.outputs.any()) refuse("record is empty");

  check(tissue);
  each_map_of(tissue, [&](const char* name, const Field& map) { add(name, name, map); });
  add_sources(sources);
  require_tissue(problem_, !problem_.sources().empty());
  add(core::heat::start_map.dataset, core::heat::start_map.dataset, options.start_temperature);
  if (const char* name = core::heat::first_dose_map.dataset; options.start_dose)
    add(name, name, *options.start_dose);
  if (const auto map = problem_.varying_map(); map && options.faces == Faces::conducting)
    refuse("boundary is \"conducting\", which needs a homogeneous tissue, but {} is a map", *map);
  warnings_ = check_units(extremes_, problem_.grid, core::heat::Mistake::certain);
  choose_scheme(options);
}

void HeatScene::add(const std::string& map, std::string_view argument, const Field& values) {
  const bool is_number = values.shape().empty();
  if (!is_number && values.shape() != shape_) {
    refuse("{} has the shape {}; it must be one number, or have the grid's shape {}", argument,
           spelled(values.shape()), spelled(shape_));
  }
  extremes_[map] = require(core::heat::bound_of(map), argument, values);
  problem_.maps[map] = is_number ? std::optional(extremes_[map].lowest) : std::nullopt;
  if (!is_number) maps_.emplace(map, values);
}

void HeatScene::add_sources(const std::vector<Field>& sources) {
  for (Index source = 0; source < std::ssize(sources); ++source) {
    add(core::heat::source_name(source),
        sources.size() == 1 ? "Q" : core::formatted("Q[{}]", source), sources[source]);
  }
  for (const Index source : problem_.sources()) {
    if (source < std::ssize(sources)) continue;
    refuse("a segment heats with map {} (Q_index), but Q has {}, counted from 0", source,
           core::counted(std::ssize(sources), "map"));
  }
}

void HeatScene::place_sensors(const std::optional<Mask>& sensors) {
  if (!sensors) {
    if (method_.outputs.series) refuse("record has T, which needs sensors");
    return;
  }
  if (sensors->shape() != shape_) {
    refuse("sensors has the shape {}; it must have the grid's shape {}", spelled(sensors->shape()),
           spelled(shape_));
  }
  if (sensors->points().empty()) refuse("sensors has no point");
  method_.outputs.series = true;
  // A mask numbers its points with the last index fastest, and the solver with the first.
  for (Index rest : sensors->points()) {
    Index position = 0;
    for (auto size = shape_.rbegin(); size != shape_.rend(); rest /= *size++)
      position = position * *size + rest % *size;
    problem_.sensors.push_back(position);
  }
}

/// Any map of the tissue may have some.
bool HeatScene::has_edges() const {
  if (!problem_.is_homogeneous()) return true;
  if (!problem_.is_field(core::heat::start_map)) return false;
  const Field start = maps_.at(core::heat::start_map.dataset).on_host();
  return core::heat::has_sharp_edge(problem_.grid,
                                    {start.data(), static_cast<std::size_t>(start.size())},
                                    problem_.boundary == core::heat::Boundary::periodic);
}

core::heat::Survey HeatScene::survey() const {
  std::optional<int> gpu;
  for (const auto& [name, map] : maps_) gpu = gpu ? gpu : map.gpu();
  core::heat::Survey found;
  with_backend(gpu, problem_.grid.points(), [&](core::Backend& backend) {
    found = core::heat::survey_medium(problem_, fields_, backend);
  });
  return found;
}

/// The whole mirror image of a homogeneous tissue is what makes its steps kWaveDiffusion's. Any
/// other tissue is mirrored only so far as heat can go.
void HeatScene::choose_scheme(const HeatOptions& options) {
  const bool spectral = options.spectral ? *options.spectral : options.substeps || !has_edges();
  const bool insulates = problem_.boundary == core::heat::Boundary::insulating;
  if (spectral && (!insulates || problem_.is_homogeneous())) {
    domain_.emplace(problem_);
    return;
  }
  const core::heat::Survey medium = survey();
  if (!spectral)
    problem_.stencil =
        core::heat::differences_for(medium.of(core::heat::Coefficient::conductivity));
  // Where the images meet, cold water may touch the body. Five lengths let 0.02% of that through.
  const double lengths = spectral ? 4 : 5;
  domain_.emplace(problem_,
                  lengths * std::sqrt(medium.diffusivity.highest * problem_.protocol.duration()));
}

core::FieldSource HeatScene::source_of(const std::string& map) const {
  const core::Grid& grid = problem_.grid;
  return {.resident = core::ResidentField{
              maps_.at(map).data(),
              {.size = {grid.axes[0].points, rows_per_plane(grid), plane_count(grid)}}}};
}

void HeatScene::move_to_host() {
  for (auto& [name, map] : maps_) map = map.on_host();
}

}  // namespace api

void check(const Tissue& tissue) {
  api::guarded([&] {
    core::heat::Problem given;
    core::heat::MapExtremes extremes;
    api::each_map_of(tissue, [&](const char* name, const Field& map) {
      extremes[name] = api::require(core::heat::bound_of(name), name, map);
      given.maps[name] = extremes[name].lowest;
    });
    require_tissue(given, false);
    check_units(extremes, given.grid, core::heat::Mistake::certain);
    api::require(core::Bound::not_negative, "diffusion_coeff_ref",
                 tissue.diffusion_coeff_ref.value_or(0));
    api::require(core::Bound::not_negative, "perfusion_coeff_ref",
                 tissue.perfusion_coeff_ref.value_or(0));
  });
}

double duration_of(const Protocol& protocol) {
  return api::guarded([&] { return api::protocol_of(protocol).duration(); });
}

}  // namespace sonotile

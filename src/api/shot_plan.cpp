#include "api/shot_plan.hpp"

#include <algorithm>

#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "api/requested_results.hpp"

namespace sonotile::api {
namespace {

using DrivesByKind = std::array<std::vector<Drive>, core::source_kind_count>;

DrivesByKind drives_of(const Scene& scene, const std::vector<Source>& sources) {
  DrivesByKind drives;
  const auto add = [&](core::SourceKind kind, std::string_view name, const Field& signal,
                       const auto& source) {
    require_same_grid("where", source.where, scene.grid());
    drives.at(ordinal(kind))
        .push_back({source.where,
                    SignalFeed(name, signal, source.playback, size_of(source.where), scene.dt()),
                    source.playback.mode});
  };
  for (const Source& source : sources) {
    if (const auto* pressure = std::get_if<PressureSource>(&source)) {
      add(core::SourceKind::pressure, "signal", pressure->signal, *pressure);
    }
    const auto* velocity = std::get_if<VelocitySource>(&source);
    if (velocity == nullptr) continue;
    if (std::ranges::none_of(velocity->signals, &std::optional<Field>::has_value)) {
      refuse("a velocity source needs ux, uy or uz");
    }
    for (int axis = 0; axis < 3; ++axis) {
      const std::optional<Field>& signal = velocity->signals.at(axis);
      if (!signal) continue;
      const auto kind = static_cast<core::SourceKind>(axis);
      if (axis >= scene.grid().dimensions()) {
        refuse("{} is given, but the grid is {}D", name_of(kind), scene.grid().dimensions());
      }
      add(kind, name_of(kind), *signal, *velocity);
    }
  }
  return drives;
}

bool are_equal(const std::shared_ptr<const core::SparseRows>& a,
               const std::shared_ptr<const core::SparseRows>& b) {
  return a == b || (a && b && *a == *b);
}

}  // namespace

ShotPlan::ShotPlan(const Scene& scene, const Shot& shot, const ShotPlan* earlier,
                   core::ThreadPool& pool)
    : SceneData(scene), problem_(scene.problem()) {
  if (shot.steps < 1 || shot.steps > Index{1} << 40) {
    refuse("steps is {}; it must be from 1 to 2^40", shot.steps);
  }
  if (shot.sources.empty()) refuse("sources is empty; a shot needs at least one");
  problem_.steps = shot.steps;
  if (shot.sensors) add_sensors(*shot.sensors, pool);
  requested_ = requested_results(shot, problem_);
  recorded_ = recorded_results(requested_, problem_);

  for (const Source& source : shot.sources) {
    if (const auto* initial = std::get_if<InitialPressure>(&source)) {
      add_initial_pressure(initial->field);
    }
  }
  DrivesByKind drives = drives_of(scene, shot.sources);
  for (int kind = 0; kind < core::source_kind_count; ++kind) {
    if (drives.at(kind).empty()) continue;
    sources_.at(kind) =
        place_source(scene, static_cast<core::SourceKind>(kind), std::move(drives.at(kind)),
                     earlier != nullptr ? &earlier->sources_.at(kind) : nullptr, pool);
    problem_.sources.push_back(sources_.at(kind).source);
  }
}

void ShotPlan::add_initial_pressure(const Field& field) {
  const Grid& grid = scene_.grid();
  if (problem_.initial_pressure) refuse("sources has two initial pressures; give their sum as one");
  if (field.shape() != grid.shape() && field.shape() != grid.padded_shape()) {
    refuse("the initial pressure's field has the shape {}, but the grid has {}",
           spelled(field.shape()), spelled(grid.shape()));
  }
  require(core::Bound::finite, "the initial pressure's field", field);
  initial_pressure_ = scene_.is_on_host() ? field.on_host() : field;
  problem_.initial_pressure = true;
  problem_.medium.uniform.at(ordinal(core::InputField::initial_pressure)).reset();
}

void ShotPlan::add_sensors(const Where& sensors, core::ThreadPool& pool) {
  require_same_grid("sensors", sensors, scene_.grid());
  if (const auto* mask = std::get_if<Mask>(&sensors)) {
    problem_.sensors.points = positions_of(scene_.grid(), *mask);
  } else {
    problem_.sensors.elements = scene_.weights(sensors, {.receives = true}, pool);
  }
}

bool ShotPlan::can_follow(const ShotPlan& other) const {
  const auto lies_alike = [](const core::Source& a, const core::Source& b) {
    return a.kind == b.kind && a.mode == b.mode && a.columns() == b.columns() &&
           (a.steps > 1) == (b.steps > 1) && a.points == b.points &&
           are_equal(a.weights, b.weights);
  };
  const core::Problem& theirs = other.problem_;
  return problem_.steps == theirs.steps && problem_.initial_pressure == theirs.initial_pressure &&
         recorded_ == other.recorded_ && problem_.sensors.points == theirs.sensors.points &&
         are_equal(problem_.sensors.elements, theirs.sensors.elements) &&
         std::ranges::equal(problem_.sources, theirs.sources, lies_alike);
}

void ShotPlan::read_signal(core::SourceKind kind, core::Range steps, std::span<float> values) {
  read_signal(kind, steps, {0, sources_.at(ordinal(kind)).source.columns()}, values);
}

void ShotPlan::read_signal(core::SourceKind kind, core::Range steps, core::Range columns,
                           std::span<float> values) {
  Index first = 0;
  for (const Drive& drive : sources_.at(ordinal(kind)).drives) {
    const core::Range own{std::max<Index>(0, columns.begin - first),
                          std::min(drive.feed.columns(), columns.end - first)};
    for (Index step = steps.begin; own.size() > 0 && step < steps.end; ++step) {
      drive.feed.read(
          step, own,
          &values[(step - steps.begin) * columns.size() + first + own.begin - columns.begin]);
    }
    first += drive.feed.columns();
  }
}

}  // namespace sonotile::api

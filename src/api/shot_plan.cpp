#include "api/shot_plan.hpp"

#include <algorithm>

#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "api/requested_results.hpp"

namespace sonotile::api {
namespace {

using DrivesByKind = std::array<std::vector<Drive>, core::source_kind_count>;

/// Adds a drive for each of a source's signals. `first` is the quantity of the first.
template <typename Driven>
void add_drives(const Scene& scene, const Driven& source,
                std::span<const std::optional<Field>> signals, core::Quantity first,
                DrivesByKind& drives) {
  require_same_grid("where", source.where, scene.grid());
  for (int number = 0; number < std::ssize(signals); ++number) {
    const std::optional<Field>& signal = signals[number];
    if (!signal) continue;
    const auto quantity = static_cast<core::Quantity>(ordinal(first) + number);
    const core::SourceKind kind = source_for(quantity);
    if (axes_of(quantity).second >= scene.grid().dimensions())
      refuse("{} is given, but the grid is {}D", name_of(kind), scene.grid().dimensions());
    const Drive drive{source.where,
                      SignalFeed(kind == core::SourceKind::pressure ? "signal" : name_of(kind),
                                 *signal, source.playback, size_of(source.where), scene.dt()),
                      source.playback.mode, kind};
    for (const core::SourceKind driven : kinds_driven_by(scene, drive))
      drives.at(ordinal(driven)).push_back(drive);
  }
}

DrivesByKind drives_of(const Scene& scene, const std::vector<Source>& sources) {
  const auto is_silent = [](const auto& source) {
    return std::ranges::none_of(source.signals, &std::optional<Field>::has_value);
  };
  DrivesByKind drives;
  for (const Source& source : sources) {
    if (const auto* pressure = std::get_if<PressureSource>(&source)) {
      add_drives(scene, *pressure, std::array{std::optional(pressure->signal)},
                 core::Quantity::pressure, drives);
    } else if (const auto* velocity = std::get_if<VelocitySource>(&source)) {
      if (is_silent(*velocity)) refuse("a velocity source needs ux, uy or uz");
      add_drives(scene, *velocity, velocity->signals, core::Quantity::velocity_x, drives);
    } else if (const auto* stress = std::get_if<StressSource>(&source)) {
      if (!scene.problem().elastic) refuse("a stress source needs a medium with a shear_speed");
      if (is_silent(*stress)) refuse("a stress source needs sxx, syy, szz, sxy, sxz or syz");
      add_drives(scene, *stress, stress->signals, core::Quantity::stress_xx, drives);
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

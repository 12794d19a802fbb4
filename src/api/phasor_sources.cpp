#include "api/phasor_sources.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "api/checks.hpp"
#include "api/placed_sources.hpp"

namespace sonotile::api {
namespace {

struct DrivenPoint {
  Index position;
  std::complex<double> phasor;
};

/// One for each element, with its weight and its delay.
Phasors phasors_of(const PhasorSource& source, double frequency) {
  const Index elements = size_of(source.where);
  const auto& [delays, weights, mode] = source.playback;
  if (source.phasors.size() != 1 && std::ssize(source.phasors) != elements) {
    refuse(
        "a source has {} phasors, but {} elements or points; a steady source takes one complex "
        "number, or one for each",
        source.phasors.size(), elements);
  }
  require_one_each("delays", delays, elements);
  require_one_each("weights", weights, elements);
  Phasors phasors(elements);
  for (Index element = 0; element < elements; ++element) {
    std::complex<double> phasor = source.phasors[source.phasors.size() == 1 ? 0 : element];
    if (!std::isfinite(static_cast<float>(std::abs(phasor)))) {
      refuse("a source's signal holds ({}, {}); it must be finite", phasor.real(), phasor.imag());
    }
    if (!weights.empty()) phasor *= weights[element];
    if (!delays.empty())
      phasor *= std::polar(1.0, -2 * std::numbers::pi * frequency * delays[element]);
    phasors[element] = phasor;
  }
  return phasors;
}

void add_points(const Scene& scene, const PhasorSource& source, double frequency,
                core::ThreadPool& pool, std::vector<DrivenPoint>& points) {
  const Phasors phasors = phasors_of(source, frequency);
  const bool holds = source.playback.mode == SourceMode::dirichlet;
  const std::size_t first = points.size();
  std::vector<Index> positions;
  if (const auto* mask = std::get_if<Mask>(&source.where)) {
    positions = positions_of(scene.grid(), *mask);
    for (std::size_t i = 0; i < positions.size(); ++i) points.push_back({positions[i], phasors[i]});
  } else {
    if (holds)
      refuse("mode=\"dirichlet\" needs a mask; on an Array it would hold the weights' tails too");
    const auto rows =
        scene.weights(source.where, {.staggered_axis = source.velocity_axis.value_or(-1)}, pool);
    positions = rows->columns;
    for (Index element = 0; element < rows->rows(); ++element) {
      for (Index i = rows->starts[element]; i < rows->starts[element + 1]; ++i) {
        points.push_back({positions[i], phasors[element] * double{rows->values[i]}});
      }
    }
  }
  if (holds) return;
  const auto kind = source.velocity_axis ? static_cast<core::SourceKind>(*source.velocity_axis)
                                         : core::SourceKind::pressure;
  const double per_length = 2 / thickness_of(scene.grid(), kind, source.where);
  for (std::size_t i = first;
       const double speed : scene.map_at(core::InputField::sound_speed, std::move(positions))) {
    points[i++].phasor *= source.velocity_axis ? per_length * speed : per_length / speed;
  }
}

core::steady::Tone merged(core::steady::Tone tone, std::vector<DrivenPoint>& points) {
  std::ranges::stable_sort(points, {}, &DrivenPoint::position);
  for (const auto& [position, phasor] : points) {
    if (tone.points.empty() || tone.points.back() != position) {
      tone.points.push_back(position);
      tone.phasors.emplace_back();
    } else if (tone.holds) {
      refuse("two sources with mode=\"dirichlet\" hold the same point");
    }
    tone.phasors.back() += phasor;
  }
  return tone;
}

}  // namespace

core::steady::Drive drive_of(const Scene& scene, const std::vector<PhasorSource>& sources,
                             double frequency, core::ThreadPool& pool) {
  core::steady::Drive drive{positive("frequency", frequency)};
  if (sources.empty()) refuse("sources is empty; a steady state needs at least one");
  std::map<std::pair<core::Quantity, bool>, std::vector<DrivenPoint>> tones;
  for (const PhasorSource& source : sources) {
    require_same_grid("where", source.where, scene.grid());
    const int axis = source.velocity_axis.value_or(0);
    if (axis < 0 || axis >= scene.grid().dimensions()) {
      refuse("a source drives the velocity along axis {}, but the grid is {}D", axis,
             scene.grid().dimensions());
    }
    const core::Quantity quantity =
        source.velocity_axis ? core::velocity_along(axis) : core::Quantity::pressure;
    add_points(scene, source, frequency, pool,
               tones[{quantity, source.playback.mode == SourceMode::dirichlet}]);
  }
  for (auto& [kind, points] : tones)
    drive.tones.push_back(merged({kind.first, kind.second}, points));
  return drive;
}

}  // namespace sonotile::api

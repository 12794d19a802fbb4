#include "models/acoustic/layout.hpp"

#include <limits>

#include "models/acoustic/constants.hpp"
#include "models/acoustic/schedule.hpp"
#include "models/acoustic/settling.hpp"

namespace sonotile::core::acoustic {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

void list_sensor_arrays(const Grid& grid, const Recording& recording, View& view, ArrayList& list) {
  MeansView& means = view.sensors.means;
  for (const auto& [quantity, measure, harmonic] : summary_results(grid, recording)) {
    ChannelView& channel = view.sensors.channels[ordinal(quantity)];
    if (measure == Measure::rms) list.per_sensor(channel.sum_of_squares);
    if (measure == Measure::max) list.per_sensor(channel.max, -infinity);
    if (measure == Measure::min) list.per_sensor(channel.min, infinity);
    if (measure == Measure::heating) list.per_sensor(means.heating);
    if (measure == Measure::intensity) list.per_sensor(means.intensity[ordinal(quantity) - 1]);
  }
  if (recording.pressure.has(Measure::amplitude)) {
    list.add(view.sensors.tones, list.extent().sensors, view.tone_parts);
  }
  for (int quantity = 0; recording.averages_flux() && quantity <= grid.dimensions(); ++quantity) {
    list.per_sensor(means.histories[quantity]);
  }
  if (recording.averages_loss()) list.per_sensor(means.loss_history);
  if (recording.pressure.has(Measure::heating)) list.per_sensor(means.density_history);
}

}  // namespace

Traits traits_of(const Problem& problem, const Recording& recording, const Block& block,
                 const Preferences& preferences) {
  const auto has_extremes = [](const Measures& measures) {
    return measures.any_of({Measure::max_all, Measure::min_all});
  };
  Traits traits{shape_of_block(problem.grid, block, work_field_count, preferences),
                {.stretched = problem.grid.stretched(),
                 .axisymmetric = problem.grid.axisymmetric(),
                 .nonlinear = problem.medium.nonlinear,
                 .absorption = effective_absorption(problem.medium),
                 .angle_halvings = angle_halvings(problem),
                 .velocity_extremes = has_extremes(recording.velocity),
                 .pressure_extremes = has_extremes(recording.pressure),
                 .whole_grid_tones = recording.pressure.has(Measure::amplitude_all),
                 .senses_elements = problem.sensors.elements != nullptr,
                 .keeps_loss = keeps_loss(problem, recording)}};
  for (const Source& source : problem.sources) {
    (source.kind == SourceKind::pressure ? traits.pressure_source : traits.velocity_sources) = true;
  }
  return traits;
}

void list_arrays(const Problem& problem, const Recording& recording, View& view, ArrayList& list) {
  const Grid& grid = problem.grid;
  for (int field = 0; field < work_field_count; ++field) list.work_field(view.work[field]);
  for (int axis = 0; axis < grid.dimensions(); ++axis) list.field(view.velocity[axis]);
  list.field(view.density);
  for (int axis = 0; axis < grid.dimensions(); ++axis) list.layers(view.split_density[axis], axis);
  for (const Source& source : problem.sources) {
    // With one signal, it is filtered only once for all shots.
    if (source.mode == SourceMode::corrected)
      list.lasting_field(view.sources[ordinal(source.kind)].filtered);
  }

  for (const Result result : results_of(grid, recording, {Measure::max_all})) {
    list.field(view.max_all[ordinal(result.quantity)], -infinity);
  }
  for (const Result result : results_of(grid, recording, {Measure::min_all})) {
    list.field(view.min_all[ordinal(result.quantity)], infinity);
  }
  view.tone_parts = recording.has_tones() ? 2 * recording.harmonics : 0;
  if (recording.pressure.has(Measure::amplitude_all)) list.fields(view.tones, view.tone_parts);
  list_sensor_arrays(grid, recording, view, list);
  view.witnesses.sums_each = witness_sums_per_harmonic * recording.harmonics;
  list.add(view.witnesses.sums, view.witnesses.count, view.witnesses.sums_each);
}

}  // namespace sonotile::core::acoustic

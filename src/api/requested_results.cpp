#include "api/requested_results.hpp"

#include "api/checks.hpp"
#include "models/acoustic/sample_weights.hpp"
#include "models/elastic/advice.hpp"

namespace sonotile::api {
namespace {

using core::Measure;
using core::Quantity;

bool exists(core::Result result) {
  if (result.measure == Measure::non_staggered_raw || result.measure == Measure::intensity) {
    return result.quantity != Quantity::pressure && !is_stress(result.quantity);
  }
  return result.quantity == Quantity::pressure || !is_steady(result.measure);
}

/// A result may be named as its dataset, such as "ux_max", or as its flag, such as "u_max".
std::optional<core::Result> result_named(std::string_view name) {
  for (int quantity = 0; quantity < core::quantity_count; ++quantity) {
    for (int measure = 0; measure < core::measure_count; ++measure) {
      const core::Result result{static_cast<Quantity>(quantity), static_cast<Measure>(measure)};
      if (!exists(result)) continue;
      const std::string flag = family_of(result);
      if (name == name_of(result) || name == flag ||
          (is_series(result.measure) && name == flag + "_raw")) {
        return result;
      }
    }
  }
  return std::nullopt;
}

void add_result(core::Recording& recording, std::string_view name, const core::Problem& problem) {
  const core::SensorMask& sensors = problem.sensors;
  const std::optional<core::Result> result = result_named(name);
  if (!result) {
    refuse(
        "record has the unknown name \"{}\"; it takes p and u, each also with _rms, _max, _min, "
        "_max_all, _min_all or _final, and u_non_staggered, p_amp, p_amp_all, I_avg and Q_term; an "
        "elastic medium also has the stresses s, with the endings of p",
        core::printable(name));
  }
  if (is_stress(result->quantity) && !problem.elastic)
    refuse("record has \"{}\", but only a medium with a shear_speed has stresses", name);
  const Measure measure = result->measure;
  if (!is_whole_grid(measure) && sensors.size() == 0) {
    refuse(
        "record has \"{}\", which needs sensors; give some, or record only whole-grid results such "
        "as \"p_max_all\"",
        name);
  }
  if (sensors.elements && (measure == Measure::intensity || measure == Measure::heating)) {
    refuse("record has \"{}\", which needs a mask as its sensors", name);
  }
  core::Measures& measures = recording.*core::Recording::measures_of(result->quantity);
  measures.add(measure);
  if (!is_tone(measure)) return;
  measures.add(is_whole_grid(measure) ? Measure::amplitude_all : Measure::amplitude);
  measures.add(is_whole_grid(measure) ? Measure::phase_all : Measure::phase);
}

}  // namespace

core::Recording requested_results(const Shot& shot, const core::Problem& problem) {
  constexpr int most_harmonics = 32;
  if (shot.record.empty()) refuse("record is empty; name a result, such as \"p\"");
  if (shot.start < 0 || shot.start >= shot.steps) {
    refuse("start is {}; it must be from 0 to {}, the last step", shot.start, shot.steps - 1);
  }
  core::Recording recording{.first_step = shot.start, .first_steady_step = shot.start};
  for (const std::string& name : shot.record) add_result(recording, name, problem);
  if (problem.elastic) core::elastic::refuse_steady_results(problem, recording);
  if (recording.has_tones() && !shot.frequency) refuse("amplitudes and phases need a frequency");
  if (!shot.frequency || !(recording.has_tones() || recording.has_means())) return recording;

  if (shot.harmonics < 1 || shot.harmonics > most_harmonics) {
    refuse("harmonics is {}; it must be from 1 to {}", shot.harmonics, most_harmonics);
  }
  recording.frequency = positive("frequency", *shot.frequency);
  recording.harmonics = shot.harmonics;
  if (shot.start == 0) {
    recording.first_steady_step =
        core::acoustic::start_of_last_periods(problem, recording.frequency);
  }
  return recording;
}

core::Recording recorded_results(core::Recording requested, const core::Problem& problem) {
  if (!problem.sensors.elements) return requested;
  for (core::Measures* measures : {&requested.pressure, &requested.velocity, &requested.stress}) {
    for (const Measure measure : {Measure::rms, Measure::max, Measure::min}) {
      if (measures->has(measure)) measures->add(Measure::raw);
      measures->remove(measure);
    }
  }
  return requested;
}

}  // namespace sonotile::api

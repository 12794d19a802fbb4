#include "cli/run_request.hpp"

#include "base/error.hpp"
#include "models/acoustic/sample_weights.hpp"
#include "models/elastic/advice.hpp"

namespace sonotile::core {
namespace {

/// The flag beats the input's attribute.
void apply_alpha_mode(std::optional<AlphaMode> flag, Medium& medium) {
  medium.chose_alpha_mode = medium.chose_alpha_mode || flag;
  medium.alpha_mode =
      medium.absorption == Absorption::none ? AlphaMode::full : flag.value_or(medium.alpha_mode);
  if (medium.absorption != Absorption::none && medium.alpha_power == 1 && !medium.absorbs_nothing &&
      medium.alpha_mode != AlphaMode::no_dispersion) {
    throw Error(
        "alpha_power is 1, where the dispersion term is infinite; try 1.1, or give --alpha_mode "
        "no_dispersion (or SONOTILE_ALPHA_MODE=no_dispersion)");
  }
}

void refuse_flags_for_fluids(const Options& options, const Problem& problem) {
  if (options.steady)
    throw Error("--steady solves only for fluids, and elastic_flag is set; drop it");
  if (options.local_decomposition)
    throw Error("an elastic medium needs exact slabs; drop --decomposition local");
  if (problem.elasticity.viscous &&
      options.alpha_mode.value_or(problem.medium.alpha_mode) == AlphaMode::no_absorption) {
    throw Error(
        "alpha_mode is no_absorption, which is for a power law; for a lossless elastic medium, set "
        "absorbing_flag to 0");
  }
}

}  // namespace

Recording apply_options(const Options& options, Problem& problem) {
  problem.steps = options.benchmark_steps.value_or(problem.steps);
  if (options.first_sampled_step > problem.steps) {
    throw Error("-s is {}; it must be from 1 to {}, the number of steps ({})",
                options.first_sampled_step, problem.steps,
                options.benchmark_steps ? "--benchmark" : "Nt");
  }
  if (problem.file_version == 0 && options.velocity.has(Measure::non_staggered_raw)) {
    throw Error("--u_non_staggered_raw needs an input file of version 1.1 or later, not 1.0");
  }
  if (problem.sensors.size() == 0 &&
      (options.pressure.any_at_sensors() || options.velocity.any_at_sensors())) {
    throw Error(
        "the sensor mask (sensor_mask_index or sensor_mask_corners) is empty; add sensors, or ask "
        "only for whole-grid results such as --p_final");
  }
  if (problem.elastic) refuse_flags_for_fluids(options, problem);
  apply_alpha_mode(options.alpha_mode, problem.medium);
  Recording recording;
  recording.pressure = options.pressure;
  recording.velocity = options.velocity;
  recording.first_step = options.first_sampled_step - 1;
  recording.first_steady_step = recording.first_step;
  recording.copy_sensor_mask = options.copy_sensor_mask;
  if (problem.elastic) elastic::refuse_steady_results(problem, recording);
  if (options.frequency && (recording.has_tones() || recording.has_means())) {
    recording.frequency = *options.frequency;
    recording.harmonics = options.harmonics;
    // k-wave-python passes -s 1 if its user has chosen no window.
    if (recording.first_step == 0) {
      recording.first_steady_step = acoustic::start_of_last_periods(problem, recording.frequency);
    }
  }
  return recording;
}

}  // namespace sonotile::core

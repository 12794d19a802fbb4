#include "cli/run_request.hpp"

#include "model/error.hpp"

namespace sonotile {
namespace {

bool needs_sensors(const Measures& measures) {
  return measures.has(Measure::raw) || measures.has(Measure::non_staggered_raw) ||
         measures.has(Measure::rms) || measures.has(Measure::max) || measures.has(Measure::min);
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
      (needs_sensors(options.pressure) || needs_sensors(options.velocity))) {
    throw Error(
        "the sensor mask (sensor_mask_index or sensor_mask_corners) is empty; add sensors, or ask "
        "only for whole-grid results such as --p_final");
  }
  Recording recording;
  recording.pressure = options.pressure;
  recording.velocity = options.velocity;
  recording.first_step = options.first_sampled_step - 1;
  recording.copy_sensor_mask = options.copy_sensor_mask;
  return recording;
}

}  // namespace sonotile

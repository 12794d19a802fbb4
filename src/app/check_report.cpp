#include <fmt/ranges.h>

#include <array>
#include <nlohmann/json.hpp>

#include "app/check.hpp"
#include "app/summary.hpp"
#include "base/text.hpp"
#include "hardware/capacity.hpp"

namespace sonotile::core {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array source_modes{"dirichlet", "additive-no-correction", "additive"};

template <typename Value>
auto along_axes(const Grid& grid, const Value& value) {
  std::vector<std::decay_t<std::invoke_result_t<Value, const Axis&>>> values;
  for (const Axis& axis : std::span(grid.axes).first(grid.dimensions()))
    values.push_back(std::invoke(value, axis));
  return values;
}

std::vector<std::string> result_names(const Findings& found) {
  std::vector<std::string> names;
  for (const Result result : all_results(found.problem.grid, found.recording))
    names.push_back(name_of(result));
  return names;
}

std::string describe_source(const Source& source, double frequency) {
  return formatted("{}, {}, at {} for {}{}", name_of(source.kind),
                   source_modes.at(ordinal(source.mode)), counted(source.points.size(), "point"),
                   counted(source.steps, "step"),
                   frequency > 0 ? formatted(", strongest at {:.3g} MHz", frequency / 1e6) : "");
}

std::string describe_stability(const acoustic::Stability& stability, double dt) {
  std::string margin = stability.stable
                           ? formatted("stable, and so is {} times dt", acoustic::widest_margin)
                           : "unstable at any dt";
  if (stability.largest_dt) {
    margin = formatted("{}: the limit is {:.4g} ns, {:.3g} times dt",
                       stability.stable ? "stable" : "unstable", 1e9 * *stability.largest_dt,
                       *stability.largest_dt / dt);
  }
  return formatted("CFL number {:.3g}; {}", stability.cfl, margin);
}

/// An elastic medium's limit is a bound, which errs on the safe side.
std::string describe_elastic_stability(const Findings& found) {
  return formatted("CFL number {:.3g}; {}: up to {:.4g} ns, {:.3g} times dt, is surely stable",
                   found.stability.cfl, found.stability.stable ? "stable" : "in doubt",
                   1e9 * found.medium.stable_dt, found.medium.stable_dt / found.problem.dt);
}

std::string describe_speeds(const Findings& found) {
  const auto range = [](Extremes speeds) {
    return speeds.highest > speeds.lowest
               ? formatted("{:.5g} to {:.5g} m/s", speeds.lowest, speeds.highest)
               : formatted("{:.5g} m/s", speeds.lowest);
  };
  if (!found.problem.elastic) return "c0 is " + range(found.medium.speed);
  const Extremes& shear = found.medium.shear_speed;
  return formatted("sound at {}, {}", range(found.medium.speed),
                   shear.highest > 0 ? "shear at " + range(shear) : "and no shear");
}

std::string describe_resolution(const Findings& found) {
  std::string limit =
      formatted("2 points per wavelength at {:.3g} MHz", found.resolved_frequency / 1e6);
  if (found.frequency == 0) return limit;
  return formatted("{:.3g} points per wavelength at {:.3g} MHz; {}", found.points_per_wavelength(),
                   found.frequency / 1e6, limit);
}

std::string describe_step(const Prediction& prediction, int gpus) {
  const Rates& rates = prediction.rates;
  std::string text = formatted("{:.3g} ms", 1e3 * prediction.step_seconds);
  if (gpus > 1)
    text += formatted(", an efficiency of {:.0f}%",
                      100 * prediction.on_one_gpu / prediction.step_seconds / gpus);
  return text + formatted(", by a model with --rates {:.4g},{:.4g},{:.4g}", 1e-9 * rates.memory,
                          1e-9 * rates.near, 1e-9 * rates.far);
}

Json or_null(bool known, double value) { return known ? Json(value) : Json(); }

Json bounds(const Footprint& memory) { return {memory.least, memory.most}; }

template <typename Add>
void describe_needs(const Needs& needs, const std::vector<std::string>& results, const Add& add) {
  if (needs.split.slabs > 1) add("Split", describe_decomposition(needs.split));
  add("GPU memory",
      formatted("{} on {}, besides CUDA's own", describe_need(needs.gpu_memory),
                needs.gpus == 1 ? "one GPU" : formatted("each of {} GPUs", needs.gpus)));
  add("Host memory", formatted("{} on the CPU; {} with GPUs, besides CUDA's own",
                               describe_need(needs.host_memory_on_cpu),
                               describe_need(needs.host_memory_with_gpus)));
  add("Output", formatted("{} ({})", describe_bytes(needs.output_bytes), fmt::join(results, ", ")));
}

std::string printed(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

/// Ends the findings with what all models have.
std::string printed(Json json, const Needs& needs, const std::vector<std::string>& results,
                    const std::vector<std::string>& warnings) {
  json.update({{"gpus", needs.gpus},
               {"blocks", {needs.split.y_parts, needs.split.z_parts()}},
               {"bytes_per_gpu", bounds(needs.gpu_memory)},
               {"host_bytes_on_cpu", bounds(needs.host_memory_on_cpu)},
               {"host_bytes_with_gpus", bounds(needs.host_memory_with_gpus)},
               {"results", results},
               {"output_bytes", needs.output_bytes},
               {"faster_grid", needs.faster_grid.empty() ? Json() : Json(needs.faster_grid)},
               {"warnings", warnings}});
  return printed(json);
}

}  // namespace

std::vector<std::string> describe_findings(const HeatFindings& found) {
  std::vector<std::string> lines{formatted("{} is valid", found.input)};
  const auto add = [&](std::string_view label, const std::string& text) {
    lines.push_back(formatted("  {:13}{}", label, text));
  };
  const heat::Problem& problem = found.problem;
  const auto in_mm = [](const Axis& axis) { return 1e3 * axis.spacing; };
  add("Grid", found.size);
  add("Spacing", formatted("{:.4g} mm", fmt::join(along_axes(problem.grid, in_mm), " x ")));
  add("Physics", found.physics);
  add("References", formatted("diffusion {:.4g} m^2/s, perfusion {:.4g} /s",
                              found.diffusion_reference, found.perfusion_reference));
  add("Source", counted(std::ssize(problem.sources()), "map") + " of heat");
  add("Sensors", counted(std::ssize(problem.sensors), "point"));
  add("Stability", found.surely_stable ? "stable" : "in doubt");
  describe_needs(found.needs, found.results, add);
  const std::vector<Index>& faster = found.needs.faster_grid;
  add("Faster grid", faster.empty() ? "none nearby" : formatted("{}", fmt::join(faster, " x ")));
  return lines;
}

std::string findings_as_json(const HeatFindings& found) {
  const heat::Problem& problem = found.problem;
  return printed({{"valid", true},
                  {"input", found.input},
                  {"grid", problem.grid.sizes()},
                  {"spacing", along_axes(problem.grid, &Axis::spacing)},
                  {"steps", problem.protocol.steps()},
                  {"t_end", problem.protocol.duration()},
                  {"physics", found.physics},
                  {"diffusion_coeff_ref", found.diffusion_reference},
                  {"perfusion_coeff_ref", found.perfusion_reference},
                  {"sensors", problem.sensors.size()},
                  {"stable", found.surely_stable ? Json(true) : Json()}},
                 found.needs, found.results, found.warnings);
}

std::vector<std::string> describe_findings(const Findings& found) {
  const Problem& problem = found.problem;
  std::vector<std::string> lines{formatted("{} is valid", found.input)};
  const auto add = [&](std::string_view label, const std::string& text) {
    lines.push_back(formatted("  {:13}{}", label, text));
  };
  add("Grid", describe_grid(problem));
  add("Spacing",
      formatted(
          "{:.4g} mm; PML of {} points",
          fmt::join(along_axes(problem.grid, [](const Axis& axis) { return 1e3 * axis.spacing; }),
                    " x "),
          fmt::join(along_axes(problem.grid, &Axis::pml_size), ", ")));
  add("Physics", formatted("{}; {}", describe_physics(problem), describe_speeds(found)));
  if (problem.initial_pressure) add("Source", "an initial pressure");
  for (std::size_t i = 0; i < problem.sources.size(); ++i) {
    add("Source", describe_source(problem.sources[i], found.source_frequencies[i]));
  }
  if (!problem.initial_pressure && problem.sources.empty()) add("Source", "none");
  add("Sensors", counted(problem.sensors.size(), "point"));
  if (found.steady_steps) {
    add("Steady state",
        formatted("{:.7g} Hz, with {} steps to a period", found.frequency, *found.steady_steps));
  } else {
    add("Stability", problem.elastic ? describe_elastic_stability(found)
                                     : describe_stability(found.stability, problem.dt));
  }
  add("Resolution", describe_resolution(found));
  describe_needs(found.needs, result_names(found), add);
  if (found.prediction) add("Step", describe_step(*found.prediction, found.needs.gpus));
  add("Faster grid", found.needs.faster_grid.empty()
                         ? "none nearby: no axis has a prime factor above 7"
                         : formatted("{}, which has no prime factor above 7",
                                     fmt::join(found.needs.faster_grid, " x ")));
  return lines;
}

std::string findings_as_json(const Findings& found) {
  const Problem& problem = found.problem;
  const acoustic::Stability& stability = found.stability;
  const Extremes& shear = found.medium.shear_speed;
  Json sources = Json::array();
  if (problem.initial_pressure) sources.push_back({{"kind", "p0"}});
  for (std::size_t i = 0; i < problem.sources.size(); ++i) {
    const Source& source = problem.sources[i];
    sources.push_back(
        {{"kind", name_of(source.kind)},
         {"mode", source_modes.at(ordinal(source.mode))},
         {"points", source.points.size()},
         {"steps", source.steps},
         {"frequency", or_null(found.source_frequencies[i] > 0, found.source_frequencies[i])}});
  }
  return printed(
      {{"valid", true},
       {"input", found.input},
       {"grid", problem.grid.sizes()},
       {"axisymmetric", problem.grid.axisymmetric()},
       {"spacing", along_axes(problem.grid, &Axis::spacing)},
       {"pml_size", along_axes(problem.grid, &Axis::pml_size)},
       {"steps", problem.steps},
       {"dt", problem.dt},
       {"physics", describe_physics(problem)},
       {"sound_speed", {found.medium.speed.lowest, found.medium.speed.highest}},
       {"shear_speed", shear.highest > 0 ? Json{shear.lowest, shear.highest} : Json()},
       {"sources", sources},
       {"sensors", problem.sensors.size()},
       {"cfl", stability.cfl},
       {"stable", stability.stable},
       {"largest_stable_dt",
        or_null(stability.largest_dt.has_value(), stability.largest_dt.value_or(0))},
       {"steady_steps_per_period", found.steady_steps ? Json(*found.steady_steps) : Json()},
       {"step_seconds", found.prediction ? Json(found.prediction->step_seconds) : Json()},
       {"step_seconds_on_one_gpu", found.prediction ? Json(found.prediction->on_one_gpu) : Json()},
       {"resolved_frequency", found.resolved_frequency},
       {"points_per_wavelength", or_null(found.frequency > 0, found.points_per_wavelength())}},
      found.needs, result_names(found), found.warnings);
}

std::string refusal_as_json(const std::string& cause) {
  return printed({{"valid", false}, {"error", cause}});
}

}  // namespace sonotile::core

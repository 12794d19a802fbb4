// The C interface: shots, results and simulations.

#include <algorithm>
#include <iterator>
#include <sstream>

#include "api/c_handles.hpp"
#include "api/element_weights.hpp"

using namespace sonotile;
using namespace sonotile::api;

SourceMode api::mode_of(sonotile_mode mode) {
  if (mode > SONOTILE_DIRICHLET)
    refuse("mode is {}, which is no sonotile_mode", static_cast<int>(mode));
  return static_cast<SourceMode>(mode);
}

std::optional<int> api::velocity_axis_of(const char* quantity) {
  const std::string_view name = &given("quantity", quantity);
  if (name == "p") return std::nullopt;
  if (name != "ux" && name != "uy" && name != "uz") {
    refuse("quantity is \"{}\"; it must be p, ux, uy or uz", core::printable(name));
  }
  return name[1] - 'x';
}

sonotile_status sonotile_shot_create(int64_t steps, const char* record, sonotile_shot** shot) {
  return create(shot, [&] {
    std::istringstream words(&given("record", record));
    return Shot{.steps = steps, .record = {std::istream_iterator<std::string>(words), {}}};
  });
}

sonotile_status sonotile_shot_add_source(sonotile_shot* shot, const char* quantity,
                                         sonotile_places* where, const sonotile_field* signal,
                                         const double* delays, const double* weights,
                                         sonotile_mode mode) {
  return status_of([&] {
    std::vector<Source>& sources = given("shot", shot).shot.sources;
    const Where& places = where_of(where);
    const Playback playback{list_of("delays", delays, delays != nullptr ? size_of(places) : 0),
                            list_of("weights", weights, weights != nullptr ? size_of(places) : 0),
                            mode_of(mode)};
    constexpr std::array<std::string_view, 6> stresses{"sxx", "syy", "szz", "sxy", "sxz", "syz"};
    if (const auto* name = std::ranges::find(stresses, &given("quantity", quantity));
        name != stresses.end()) {
      StressSource source{places, {}, playback};
      source.signals.at(name - stresses.begin()) = given("signal", signal).field;
      sources.emplace_back(std::move(source));
      return;
    }
    const std::optional<int> axis = velocity_axis_of(quantity);
    if (!axis) {
      sources.emplace_back(PressureSource{places, given("signal", signal).field, playback});
      return;
    }
    VelocitySource source{places, {}, playback};
    source.signals.at(*axis) = given("signal", signal).field;
    sources.emplace_back(std::move(source));
  });
}

sonotile_status sonotile_shot_add_initial_pressure(sonotile_shot* shot,
                                                   const sonotile_field* field) {
  return status_of([&] {
    given("shot", shot).shot.sources.emplace_back(InitialPressure{given("field", field).field});
  });
}

sonotile_status sonotile_shot_sensors(sonotile_shot* shot, sonotile_places* sensors) {
  return status_of([&] { given("shot", shot).shot.sensors = where_of(sensors); });
}

sonotile_status sonotile_shot_number(sonotile_shot* shot, const char* name, double value) {
  return status_of([&] {
    Shot& own = given("shot", shot).shot;
    const std::string_view key = &given("name", name);
    if (key == "start") {
      own.start = whole_number(key, value);
    } else if (key == "frequency") {
      own.frequency = value;
    } else if (key == "harmonics") {
      own.harmonics = static_cast<int>(std::clamp<Index>(whole_number(key, value), 0, INT32_MAX));
    } else if (key == "on_device") {
      own.on_device = value != 0;
    } else {
      refuse("\"{}\" is not the name of a number in a shot", core::printable(key));
    }
  });
}

void sonotile_shot_free(sonotile_shot* shot) { delete shot; }

sonotile_status sonotile_result_field(const sonotile_result* result, const char* name,
                                      sonotile_field** field) {
  return create(field, [&] {
    const auto& values = given("result", result).result.values;
    const auto found = values.find(&given("name", name));
    if (found == values.end()) refuse("\"{}\" was not recorded", core::printable(name));
    return found->second;
  });
}

const char* sonotile_result_warning(const sonotile_result* result, int number) {
  const std::vector<std::string>& warnings = result->result.warnings;
  return number >= 0 && number < std::ssize(warnings) ? warnings[number].c_str() : nullptr;
}

void sonotile_result_free(sonotile_result* result) { delete result; }

sonotile_status sonotile_simulation_create(const sonotile_setup* setup,
                                           sonotile_simulation** simulation) {
  return create(simulation, [&] {
    const auto& [shape, spacing, grid, medium, options] = given("setup", setup);
    return Simulation(Grid(shape, spacing, grid), medium, options);
  });
}

double sonotile_simulation_dt(const sonotile_simulation* simulation) {
  return simulation->simulation.dt();
}

void sonotile_simulation_progress(sonotile_simulation* simulation, sonotile_progress progress,
                                  void* context) {
  simulation->progress = [=](Index done, Index total) {
    return progress == nullptr || progress(done, total, context) != 0;
  };
}

sonotile_status sonotile_run(sonotile_simulation* simulation, const sonotile_shot* shot,
                             sonotile_result** result) {
  return create(result, [&] {
    auto& [own, progress] = given("simulation", simulation);
    return own.run(given("shot", shot).shot, progress);
  });
}

sonotile_status sonotile_run_many(sonotile_simulation* simulation, int64_t count,
                                  sonotile_shot* const* shots, sonotile_result** results) {
  return status_of([&] {
    std::fill_n(&given("results", results), count, nullptr);
    std::vector<Shot> listed;
    for (const sonotile_shot* shot : list_of("shots", shots, count)) {
      listed.push_back(given("a shot", shot).shot);
    }
    auto& [own, progress] = given("simulation", simulation);
    own.run_many(
        listed, [&](Result result) { *results++ = new sonotile_result{std::move(result)}; },
        progress);
  });
}

sonotile_status sonotile_time_reversal(sonotile_simulation* simulation, sonotile_places* sensors,
                                       const sonotile_field* data, int iterations,
                                       sonotile_field** image) {
  return create(image, [&] {
    auto& [own, progress] = given("simulation", simulation);
    return own.time_reversal(where_of(sensors), given("data", data).field, iterations, progress);
  });
}

void sonotile_simulation_free(sonotile_simulation* simulation) { delete simulation; }

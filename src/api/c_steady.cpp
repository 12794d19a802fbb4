// The C interface: the steady state.

#include <algorithm>

#include "api/c_handles.hpp"
#include "api/element_weights.hpp"

using namespace sonotile;
using namespace sonotile::api;

sonotile_status sonotile_steady(sonotile_simulation* simulation, int64_t count,
                                const sonotile_phasor_source* sources, double frequency,
                                double tolerance, int64_t max_periods, sonotile_result** result) {
  return create(result, [&] {
    std::vector<PhasorSource> listed;
    for (const auto& [quantity, places, phasors, mode] : list_of("sources", sources, count)) {
      const Where& where = where_of(places);
      listed.push_back({where,
                        list_of("phasors", reinterpret_cast<const std::complex<double>*>(phasors),
                                size_of(where)),
                        {.mode = mode_of(mode)},
                        velocity_axis_of(quantity)});
    }
    auto& [own, progress] = given("simulation", simulation);
    const SteadyField field = own.steady(
        listed, frequency,
        {tolerance, max_periods == 0 ? std::nullopt : std::optional(max_periods)}, progress);
    return Result{{{"p", field.p},
                   {"Q", field.heat},
                   {"intensity", field.intensity},
                   {"periods", static_cast<double>(field.periods)},
                   {"error", field.error}},
                  field.warnings,
                  field.stepping_seconds};
  });
}

sonotile_status sonotile_focus(sonotile_simulation* simulation, sonotile_places* elements,
                               int dimensions, const double* target, double frequency,
                               double* phasors) {
  return status_of([&] {
    auto* found = reinterpret_cast<std::complex<double>*>(&given("phasors", phasors));
    auto& [own, progress] = given("simulation", simulation);
    std::ranges::copy(
        own.focus(where_of(elements), list_of("target", target, dimensions), frequency, progress),
        found);
  });
}

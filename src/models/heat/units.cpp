#include "models/heat/units.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace sonotile::core::heat {
namespace {

/// In kg/m^3. Every liquid and solid is denser, and in g/cm^3 none is.
constexpr float densest_gas = 25;

/// Gathers the warnings, and throws for what is refused.
struct UnitCheck {
  const MapExtremes& maps;
  Mistake refused;
  std::vector<std::string> warnings{};

  /// A map that is not given has NaN, which passes every test.
  [[nodiscard]] Extremes of(FieldRule map) const {
    const auto found = maps.find(map.dataset);
    return found == maps.end() ? Extremes{NAN, NAN} : found->second;
  }

  void report(Mistake mistake, std::string_view name, double value, std::string_view advice) {
    const std::string text = formatted("{} has the value {:.6g}; {}", name, value, advice);
    if (mistake >= refused) throw Error("{}", text);
    warnings.push_back(text);
  }

  /// A value over the first limit is likely a mistake, and one over the second certainly.
  void limit(std::string_view name, float value, float likely, float certain,
             std::string_view advice) {
    if (value > likely)
      report(value > certain ? Mistake::certain : Mistake::likely, name, value, advice);
  }

  void temperatures() {
    for (const FieldRule& map : {start_map, ambient_map}) {
      const float lowest = of(map).lowest;
      if (lowest < absolute_zero)
        report(Mistake::unphysical, map.dataset, lowest, "that is below absolute zero");
    }
    constexpr const char* advice = "it must be in degrees Celsius, in which a body has 37";
    // An earlier run may have left hot spots, so it is the coldest point that counts.
    limit(start_map.dataset, of(start_map).lowest, 90, 200, advice);
    limit(ambient_map.dataset, of(ambient_map).highest, 60, 200, advice);
  }

  void capacities() {
    constexpr const char* of_density = "it must be in kg/m^3, in which water has 1000";
    constexpr const char* of_heat = "it must be in J/(kg K), in which water has 4178";
    const Extremes heat = of(specific_heat_map);
    if (heat.lowest < 100)
      report(Mistake::certain, specific_heat_map.dataset, heat.lowest, of_heat);
    limit(specific_heat_map.dataset, heat.highest, 6000, 15000, of_heat);

    const float density = of(density_map).highest;
    const bool unlike_air = heat.highest > 1100 || of(conductivity_map).highest > 0.1F;
    if (density < densest_gas && unlike_air)
      report(Mistake::certain, density_map.dataset, density, of_density);
    limit(density_map.dataset, density, 25000, 25000, of_density);

    // These may be 0 where there is no blood.
    const auto require_least = [&](FieldRule map, float least, const char* advice) {
      const float value = of(map).highest;
      if (value > 0 && value < least) report(Mistake::certain, map.dataset, value, advice);
    };
    require_least(blood_maps[0], densest_gas, of_density);
    require_least(blood_maps[1], 100, of_heat);
  }

  /// It is the least conductivity that counts, so that a metal implant passes.
  void transport() {
    limit(conductivity_map.dataset, of(conductivity_map).lowest, 5, 450,
          "it must be in W/(m K), in which water has 0.6");
    limit(diffusivity_map.dataset, of(diffusivity_map).highest, 2e-4F, 1e-3F,
          "it must be in m^2/s, in which water has 1.4e-7");
    for (const FieldRule& map : {perfusion_map, blood_maps[2]}) {
      limit(map.dataset, of(map).highest, 0.2F, 10,
            "it must be in 1/s, in which the brain has 0.01. Multiply ml/min/kg by the density "
            "over 6e7");
    }
  }

  void spacing(const Grid& grid) {
    float widest = 0;
    for (const Axis& axis : grid.axes) {
      if (axis.points > 1) widest = std::max(widest, static_cast<float>(axis.spacing));
    }
    limit("the grid's spacing", widest, 0.01F, 0.099F, "it must be in metres, not millimetres");
  }
};

}  // namespace

bool has_units_to_check(std::string_view map) {
  return map == start_map.dataset ||
         std::ranges::any_of(tissue_maps, [&](FieldRule rule) { return map == rule.dataset; });
}

std::vector<std::string> check_units(const MapExtremes& maps, const Grid& grid, Mistake refused) {
  UnitCheck check{maps, refused};
  check.temperatures();
  check.capacities();
  check.transport();
  check.spacing(grid);
  return check.warnings;
}

std::optional<std::string> overheating_warning(double hottest) {
  constexpr double boiling = 100;
  constexpr double saturation = 163;
  if (hottest <= boiling) return std::nullopt;
  return formatted(
      "the temperature reaches {:.4g} degrees Celsius, but boiling is not modelled{}; check the "
      "strength of the heating, and its units",
      hottest, hottest > saturation ? ", and the dose's rate stops growing at 163" : "");
}

}  // namespace sonotile::core::heat

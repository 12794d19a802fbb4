#include "models/heat/problem.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sonotile::core::heat {

std::string source_name(Index source) { return source == 0 ? "Q" : formatted("Q_{}", source + 1); }

Bound bound_of(std::string_view map) {
  for (const FieldRule& rule : tissue_maps) {
    if (map == rule.dataset) return rule.bound;
  }
  return map == first_dose_map.dataset ? first_dose_map.bound : Bound::finite;
}

std::vector<Output> field_outputs(const Outputs& outputs) {
  std::vector<Output> list;
  if (outputs.final) list.push_back(Output::final);
  if (outputs.peak) list.push_back(Output::peak);
  if (outputs.dose) list.push_back(Output::dose);
  if (outputs.lesion) list.push_back(Output::lesion);
  return list;
}

const char* name_of(Output output) {
  return std::array{"T_final", "T_max", "cem43", "lesion_map"}.at(ordinal(output));
}

bool Problem::is_field(FieldRule map) const { return has(map) && !value_of(map); }

std::optional<float> Problem::value_of(FieldRule map) const {
  const auto found = maps.find(map.dataset);
  return found == maps.end() ? std::nullopt : found->second;
}

bool Problem::has_blood() const {
  return std::ranges::any_of(blood_maps, [&](FieldRule map) { return has(map); });
}

std::optional<std::string_view> Problem::varying_map() const {
  // Otherwise the heat capacity enters only through the source.
  const bool capacity_counts = has(conductivity_map) || has_blood();
  for (const FieldRule& map : tissue_maps) {
    const std::string_view name = map.dataset;
    const bool of_capacity = name == density_map.dataset || name == specific_heat_map.dataset;
    if (is_field(map) && (capacity_counts || !of_capacity)) return name;
  }
  return std::nullopt;
}

std::set<Index> Problem::sources() const {
  std::set<Index> used;
  for (const Segment& segment : protocol.segments()) {
    if (segment.scale != 0) used.insert(segment.source);
  }
  return used;
}

void require_tissue(const Problem& problem, bool heated) {
  const bool conducts = problem.has(conductivity_map);
  if (conducts == problem.has(diffusivity_map)) {
    throw Error("thermal_conductivity and diffusion_coeff are both {}; give exactly one",
                conducts ? "given" : "missing");
  }
  for (const FieldRule& map : blood_maps) {
    if (problem.has(map) && problem.has(perfusion_map))
      throw Error("perfusion_coeff and {} are both given; describe perfusion one way", map.dataset);
    if (problem.has_blood() && !problem.has(map) && !problem.has(perfusion_map)) {
      throw Error(
          "{} is missing; blood_density, blood_specific_heat and blood_perfusion_rate go together",
          map.dataset);
    }
  }
  if (problem.is_perfused() && !problem.has(ambient_map))
    throw Error("blood_ambient_temperature is missing; a perfused medium needs it");
  if (!problem.is_perfused() && problem.has(ambient_map)) {
    throw Error(
        "blood_ambient_temperature is given, but nothing perfuses the medium; add perfusion_coeff "
        "or the three values of the blood, or leave it out");
  }
  for (const FieldRule& map : {density_map, specific_heat_map}) {
    if (problem.has(map) || !(conducts || heated || problem.has_blood())) continue;
    throw Error("{} is missing; {} needs it", map.dataset,
                conducts ? "thermal_conductivity"
                : heated ? "Q"
                         : "blood_perfusion_rate");
  }
}

}  // namespace sonotile::core::heat

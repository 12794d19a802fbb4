#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "engine/field_io.hpp"
#include "models/common/value_rules.hpp"
#include "models/heat/protocol.hpp"
#include "models/heat/stencil.hpp"

// A heat run as plain data. Maps have the names of kWaveDiffusion's medium, in files and in the
// library alike.

namespace sonotile::core::heat {

inline constexpr FieldRule conductivity_map{"thermal_conductivity", Bound::not_negative};
inline constexpr FieldRule diffusivity_map{"diffusion_coeff", Bound::not_negative};
inline constexpr FieldRule density_map{"density", Bound::positive};
inline constexpr FieldRule specific_heat_map{"specific_heat", Bound::positive};
inline constexpr FieldRule perfusion_map{"perfusion_coeff", Bound::not_negative};
inline constexpr std::array blood_maps{FieldRule{"blood_density", Bound::not_negative},
                                       FieldRule{"blood_specific_heat", Bound::not_negative},
                                       FieldRule{"blood_perfusion_rate", Bound::not_negative}};
inline constexpr FieldRule ambient_map{"blood_ambient_temperature", Bound::finite};
inline constexpr FieldRule start_map{"T0", Bound::finite};
inline constexpr FieldRule first_dose_map{"cem43_initial", Bound::not_negative};

inline constexpr std::array tissue_maps{conductivity_map,  diffusivity_map, density_map,
                                        specific_heat_map, perfusion_map,   blood_maps[0],
                                        blood_maps[1],     blood_maps[2],   ambient_map};

/// "Q", "Q_2" and so on, for the maps of heat from 0.
[[nodiscard]] std::string source_name(Index source);
[[nodiscard]] Bound bound_of(std::string_view map);

/// The values are those of a file's boundary_condition.
enum class Boundary : std::uint8_t { periodic, insulating, conducting };

/// The results that a run gives.
struct Outputs {
  bool final = false;
  bool peak = false;
  bool dose = false;
  bool lesion = false;
  /// At the sensors.
  bool series = false;

  [[nodiscard]] bool any() const { return final || peak || dose || lesion || series; }
  [[nodiscard]] bool need_dose() const { return dose || lesion; }
};

enum class Output : std::uint8_t { final, peak, dose, lesion };
inline constexpr const char* series_name = "T";

[[nodiscard]] std::vector<Output> field_outputs(const Outputs& outputs);
/// As in "T_final".
[[nodiscard]] const char* name_of(Output output);

/// By the names of maps.
using MapExtremes = std::map<std::string, Extremes, std::less<>>;

struct Problem {
  /// It has no PML.
  Grid grid;
  Boundary boundary = Boundary::periodic;
  Stencil stencil = Stencil::spectral;
  /// How many of the grid's axes have faces. A line is a grid of two axes, of which only x has.
  int bounded_axes = 3;
  /// Each map that is given: its one value, or nothing for a field.
  std::map<std::string, std::optional<float>, std::less<>> maps;
  std::optional<float> diffusion_reference;
  std::optional<float> perfusion_reference;
  Protocol protocol;
  /// Positions in the grid.
  std::vector<Index> sensors;

  [[nodiscard]] bool has(FieldRule map) const { return maps.contains(map.dataset); }
  [[nodiscard]] bool is_field(FieldRule map) const;
  /// Empty unless the map is given as one value.
  [[nodiscard]] std::optional<float> value_of(FieldRule map) const;

  [[nodiscard]] bool has_blood() const;
  [[nodiscard]] bool is_perfused() const { return has(perfusion_map) || has_blood(); }
  /// A map that is given as a field, and so makes the medium heterogeneous, whatever its values.
  [[nodiscard]] std::optional<std::string_view> varying_map() const;
  [[nodiscard]] bool is_homogeneous() const { return !varying_map(); }
  [[nodiscard]] bool is_staggered() const { return stencil != Stencil::spectral; }
  /// Whether a step is one filter. Otherwise it forms the flux of heat.
  [[nodiscard]] bool is_filtered() const { return is_homogeneous() && !is_staggered(); }
  /// The maps of heat that some segment uses.
  [[nodiscard]] std::set<Index> sources() const;
};

/// Throws an Error unless the maps that are given describe a medium, and one that can be heated if
/// it is `heated`.
void require_tissue(const Problem& problem, bool heated);

/// Gives a map that is a field. Its values are checked as they are read, or have been.
using Fields = std::function<FieldSource(const std::string& map)>;

}  // namespace sonotile::core::heat

#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sonotile/simulation.hpp"

// Temperature and thermal dose from Pennes' bioheat equation, if asked with the steps of
// k-Wave's kWaveDiffusion. Temperatures are in degrees Celsius, and doses in minutes.

namespace sonotile {

/// Each map is one number, or has the grid's shape.
struct Tissue {
  /// Exactly one of these: in W/(m K), or in m^2/s.
  std::optional<Field> thermal_conductivity;
  std::optional<Field> diffusion_coeff;
  /// In kg/m^3 and J/(kg K). A conductivity, a source of heat and the blood's values need them.
  std::optional<Field> density;
  std::optional<Field> specific_heat;
  /// Perfusion is given in 1/s, or by all three values of the blood, or not at all.
  std::optional<Field> perfusion_coeff;
  std::optional<Field> blood_density;
  std::optional<Field> blood_specific_heat;
  std::optional<Field> blood_perfusion_rate;
  /// Given if and only if there is perfusion.
  std::optional<Field> blood_ambient_temperature;
  /// The values for which a step is exact. Empty means the largest.
  std::optional<double> diffusion_coeff_ref;
  std::optional<double> perfusion_coeff_ref;
};

/// Segments of equal steps, which run in order.
struct Protocol {
  struct Segment {
    Index steps = 1;
    /// In seconds.
    double dt = 0;
    /// The heat is this times the map of the number `source`, from 0. A scale of 0 needs no map.
    double scale = 0;
    Index source = 0;
  };

  std::vector<Segment> segments;
  /// Rows of a first and a last segment, from 0, and how often those and all between run. Two rows
  /// are disjoint, or one lies within the other.
  std::vector<std::array<Index, 3>> repeats{};
};

enum class Faces : std::uint8_t {
  periodic,
  insulating,
  /// Held at 0 degrees, one cell outside the grid. Only for a homogeneous tissue.
  conducting,
};

struct HeatOptions {
  Field start_temperature = 37;
  std::optional<Field> start_dose;
  /// Of "T_final", "T_max", "cem43", "lesion", and "T" at the sensors.
  std::vector<std::string> record{"T_final", "T_max", "cem43"};
  std::optional<Mask> sensors;
  Faces faces = Faces::insulating;
  /// Into how many each step is cut. Empty takes as many as keep it stable, the rise within 2% of
  /// its peak, and the peak dose within 5%.
  std::optional<Index> substeps;
  /// Whether long trains of pulses are jumped over. Empty means unless `substeps` is given.
  std::optional<bool> jumps;
  /// Whether derivatives are kWaveDiffusion's spectral ones, or else finite differences, which do
  /// not ring at edges. Empty means spectral if `substeps` is given, or if nothing has an edge.
  std::optional<bool> spectral;
  /// Whether the results stay on the GPU, if there is one.
  bool on_device = false;
  HardwareOptions hardware;
  /// As in SimulationOptions.
  std::optional<int> mpi_communicator;
};

/// "lesion" gives the values "lesion_map" and "lesion_size".
struct HeatResult : Result {
  /// If there is a series: the time after each step.
  std::vector<double> times;
  /// Those of each segment's steps.
  std::vector<Index> substeps;
  std::string hardware;
};

/// Throws an Error unless the values are a tissue's in SI units, and their combination is valid.
SONOTILE_API void check(const Tissue& tissue);
/// In seconds. Throws an Error unless the protocol is valid.
[[nodiscard]] SONOTILE_API double duration_of(const Protocol& protocol);

/// `sources` are the maps of heat, in W/m^3. The grid's PML plays no part.
[[nodiscard]] SONOTILE_API HeatResult heat(const Grid& grid, const Tissue& tissue,
                                           const std::vector<Field>& sources,
                                           const Protocol& protocol,
                                           const HeatOptions& options = {},
                                           const Progress& progress = {});

}  // namespace sonotile

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/extremes.hpp"
#include "base/grid.hpp"
#include "base/point_list.hpp"
#include "base/sparse_rows.hpp"
#include "models/common/kinds.hpp"

namespace sonotile::core {

/// The input's datasets that may hold a value for each grid point.
enum class InputField : std::uint8_t {
  sound_speed,
  density,
  staggered_density_x,
  staggered_density_y,
  staggered_density_z,
  nonlinearity,
  absorption,
  initial_pressure,
  // A solid's Lamé parameters, and then the viscosities that go with them.
  lambda,
  mu,
  mu_xy,
  mu_xz,
  mu_yz,
  chi,
  eta,
  eta_xy,
  eta_xz,
  eta_yz,
};
inline constexpr int input_field_count = 18;

constexpr InputField staggered_density_along(int axis) {
  return static_cast<InputField>(ordinal(InputField::staggered_density_x) + axis);
}

/// The map of `mu` or `eta` half a cell further along two axes.
constexpr InputField staggered_along(InputField field, int a, int b) {
  return static_cast<InputField>(ordinal(field) + 1 + pair_of(a, b));
}

/// Which of absorption's two terms act: the loss itself, and the dispersion that goes with it.
enum class AlphaMode : std::uint8_t { full, no_dispersion, no_absorption };

constexpr const char* name_of(AlphaMode mode) {
  return std::array{"full", "no_dispersion", "no_absorption"}.at(ordinal(mode));
}

struct Medium {
  float reference_speed = 0;
  /// A medium that is said to be nonlinear runs as a linear one if `BonA` is 0 everywhere.
  bool said_nonlinear = false;
  bool nonlinear = false;
  Absorption absorption = Absorption::none;
  float alpha_power = 0;
  AlphaMode alpha_mode = AlphaMode::full;
  /// Whether the user has chosen that mode, and so takes its loss as it is.
  bool chose_alpha_mode = false;
  /// Whether `alpha_coeff` is absent or has turned out to be 0 everywhere.
  bool absorbs_nothing = false;
  /// Whether the staggered densities are known to be the means of neighbouring densities.
  bool staggered_by_means = false;
  /// By InputField: the value of a scalar dataset, 0 for one that is not read, empty for a field.
  std::array<std::optional<float>, input_field_count> uniform;

  [[nodiscard]] std::optional<float> uniform_value(InputField field) const {
    return uniform.at(static_cast<std::size_t>(field));
  }
};

/// Over the whole grid.
struct MediumExtremes {
  Extremes speed;
  Extremes absorption;
  /// Of an elastic medium's solid points.
  Extremes shear_speed{};
  /// An elastic medium is stable with any time step up to this.
  double stable_dt = 0;
  /// Whether a solid gains energy somewhere when it is compressed evenly.
  bool negative_bulk_viscosity = false;

  /// Of any wave.
  [[nodiscard]] float least_speed() const { return std::min(speed.lowest, shear_speed.lowest); }
};

/// What a step leaves of a wave along one axis of an elastic problem: at the points, and then at
/// the staggered points.
struct LayerProfiles {
  /// For the part of a field that belongs to this axis.
  std::array<std::vector<float>, 2> own;
  /// For its other parts. It is positive.
  std::array<std::vector<float>, 2> others;
};

/// What only an elastic problem has.
struct Elasticity {
  /// Whether it has Kelvin-Voigt absorption.
  bool viscous = false;
  /// k-Wave's Dirichlet source holds only the part of a velocity that belongs to its own axis.
  bool holds_whole_velocity = false;
  std::array<LayerProfiles, 3> layers;
};

/// As in the names of its datasets.
constexpr const char* name_of(SourceKind kind) {
  constexpr std::array<const char*, source_kind_count> names{
      "ux", "uy", "uz", "transducer", "p", "sxx", "syy", "szz", "sxy", "sxz", "syz"};
  return names.at(ordinal(kind));
}

/// A time-varying source. The transducer is an additive one with a signal for each point.
struct Source {
  SourceKind kind = SourceKind::pressure;
  SourceMode mode = SourceMode::additive;
  /// How many steps it drives for; may exceed the run's.
  Index steps = 0;
  bool signal_per_point = false;
  /// Distinct positions, in the file's order.
  PointList points;
  /// If given, the signals are those of so many elements, and row i has their weights at point i.
  std::shared_ptr<const SparseRows> weights;
  Index elements = 0;

  [[nodiscard]] Index columns() const {
    if (weights) return elements;
    return signal_per_point ? points.size() : 1;
  }
};

struct Cuboid {
  std::array<Range, 3> extent;

  [[nodiscard]] Index points() const {
    return extent[0].size() * extent[1].size() * extent[2].size();
  }
};

/// Positions, cuboids or elements. Sensors are numbered in the order of the positions or the
/// elements, or cuboid after cuboid with x fastest.
struct SensorMask {
  PointList points;
  std::vector<Cuboid> cuboids;
  /// A row for each element, whose columns are positions. An element senses the weighted sum. It
  /// gives only series, amplitudes and phases, which are linear in the field.
  std::shared_ptr<const SparseRows> elements;

  [[nodiscard]] Index size() const {
    if (elements) return elements->rows();
    Index count = points.size();
    for (const Cuboid& cuboid : cuboids) count += cuboid.points();
    return count;
  }
};

/// An integer of the input file that the output file repeats.
struct StoredFlag {
  std::string name;
  Index value = 0;
};

/// A validated simulation, less its fields and signals, which ProblemData streams.
struct Problem {
  std::string description;
  /// The input's `minor_version`.
  int file_version = 2;
  std::vector<StoredFlag> stored_flags;
  Grid grid;
  Index steps = 0;
  float dt = 0;
  Medium medium;
  bool initial_pressure = false;
  /// At most one of each kind, in the order of SourceKind.
  std::vector<Source> sources;
  SensorMask sensors;
  bool elastic = false;
  Elasticity elasticity;
};

}  // namespace sonotile::core

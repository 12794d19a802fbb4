#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/extremes.hpp"
#include "base/grid.hpp"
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
};
inline constexpr int input_field_count = 8;

constexpr InputField staggered_density_along(int axis) {
  return static_cast<InputField>(ordinal(InputField::staggered_density_x) + axis);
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
};

/// As in the names of its datasets.
constexpr const char* name_of(SourceKind kind) {
  constexpr std::array<const char*, source_kind_count> names{"ux", "uy", "uz", "transducer", "p"};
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
  std::vector<Index> points;
  /// If given, the signals are those of so many elements, and row i has their weights at point i.
  std::shared_ptr<const SparseRows> weights;
  Index elements = 0;

  [[nodiscard]] Index columns() const {
    if (weights) return elements;
    return signal_per_point ? static_cast<Index>(points.size()) : 1;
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
  std::vector<Index> points;
  std::vector<Cuboid> cuboids;
  /// A row for each element, whose columns are positions. An element senses the weighted sum. It
  /// gives only series, amplitudes and phases, which are linear in the field.
  std::shared_ptr<const SparseRows> elements;

  [[nodiscard]] Index size() const {
    if (elements) return elements->rows();
    auto count = static_cast<Index>(points.size());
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
};

}  // namespace sonotile::core

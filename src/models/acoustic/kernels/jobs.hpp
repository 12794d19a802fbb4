#pragma once

#include "engine/work.hpp"
#include "models/common/kinds.hpp"

// What the stages of a step tell their kernels.

namespace sonotile::core::acoustic {

/// Three work fields hold spectra. Between steps the first holds the pressure's; the others are
/// then free, and hold real rows that are about to be sampled.
inline constexpr int work_field_count = 3;
inline constexpr int pressure_spectrum = 0;
inline constexpr int scratch_field = 1;
inline constexpr int pressure_field = 2;
/// Holds the part of the pressure that absorption adds, from the end of a step until it is sampled.
inline constexpr int loss_field = 1;
/// Within an axisymmetric step, the radial velocity over the radius.
inline constexpr int spreading_field = 2;

/// A multiplier that depends on |k|.
enum class Filter : unsigned char { none, derivative_correction, source_correction, power };

/// Along the slowest axis, in place: forward transform, multipliers, inverse transform.
struct LineJob {
  int field = 0;
  Factor factor = Factor::none;
  /// If given, this field receives the result with the factor, and `field` the one without.
  int branch = no_field;
  Filter filter = Filter::none;
  float exponent = 0;
  /// Besides the normalisation along the pencil, which depends on the decomposition.
  float scale = 1;
};

struct LineJobs {
  int count = 0;
  LineJob jobs[work_field_count];
};

/// The real rows that Analyse takes or Synthesise gives.
enum class Subject : unsigned char {
  /// Component `index`. It is synthesised into the scratch field.
  velocity,
  /// The source of kind `index`. It is synthesised into that source's filtered field.
  source,
  /// The initial pressure, which is loaded into the density's place.
  initial_pressure,
  /// Transforms the initial pressure, and sets the density from it.
  adopted_pressure,
};

struct RowJob {
  Subject subject = Subject::velocity;
  int index = 0;
  /// The work field that is analysed into or synthesised from.
  int field = 0;
  /// Along x, when analysing.
  Factor factor = Factor::none;
  /// For a synthesised velocity.
  float scale = 1;
  /// False for the half step that follows an initial pressure.
  bool damped = true;

  /// Whether this step counts towards the whole-grid extremes, and towards the whole-grid tones.
  bool sampled = false;
  bool fits_tones = false;
  KeptRows kept_pressure = KeptRows::none;
  bool driving[fluid_source_count] = {};
};

/// Samples the pressure and the velocities, or one component that the scratch field holds.
struct SampleJob {
  int unstaggered_axis = -1;
  /// Whether the step is a sampled one. Means begin to remember the steps a little earlier.
  bool records = true;
  bool averages = false;
  /// Whether the oldest step of a History would precede an initial pressure.
  bool mirrors_start = false;
  bool fits_tones = false;
  /// Whether the step has left something in `loss_field`. Otherwise that part of the pressure is 0.
  bool has_loss = false;
  /// Samples the witnesses in place of the sensors. The other members then mean nothing.
  bool of_witnesses = false;
};

/// Turns the signals of a source's elements into a value for each of its points.
struct SpreadJob {
  SourceKind source = SourceKind::pressure;
};

/// Fills View::energy_readings.
struct EnergyJob {
  /// Whether EnergyReading::source_weights are wanted. They do not change.
  bool weighs_sources = false;
};

}  // namespace sonotile::core::acoustic

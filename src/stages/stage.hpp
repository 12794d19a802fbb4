#pragma once

#include "model/kinds.hpp"

// A time step is a list of these stages. They name fields and tables but hold no pointer, so the
// same list serves every slab and back end, and each stage is a kernel's argument as it stands.

namespace sonotile::core {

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
inline constexpr int no_field = -1;

/// A multiplier that depends on one axis alone.
enum class Factor : unsigned char { none, gradient, divergence, unstagger };
inline constexpr int factor_count = 4;

/// A multiplier that depends on |k|.
enum class Filter : unsigned char { none, derivative_correction, source_correction, power };

/// The transform of a work field along y or z, in place.
struct LineJob {
  int field = 0;
  Factor factor = Factor::none;
  /// If given, this field receives the result with the factor, and `field` the one without.
  int branch = no_field;

  // In pencil stages only.
  Filter filter = Filter::none;
  float exponent = 0;
  /// Besides the normalisation along the pencil, which depends on the decomposition.
  float scale = 1;
  Continuation continuation = Continuation::periodic;
};

struct LineJobs {
  int count = 0;
  LineJob jobs[work_field_count];
};

/// Along the slowest axis: forward transform, multipliers, inverse transform.
struct PencilStage {
  LineJobs lines;
  /// Which part of the slab's pencils.
  int part = 0;
};

/// What happens to each row between its inverse and forward transforms along x.
enum class RowWork : unsigned char {
  velocity,
  /// Also forms the pressure, unless power-law absorption has to come first.
  density,
  pressure,
  /// From real rows to a spectrum, and back.
  analyse,
  synthesise,
};
inline constexpr int row_work_count = 5;

/// The real rows that RowWork::analyse takes or RowWork::synthesise gives.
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

enum class KeptRows : unsigned char { none, sensors, all };

struct RowJob {
  RowWork work = RowWork::velocity;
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
  bool driving[source_kind_count] = {};
};

/// On each plane: inverse y transforms, the work on rows, forward y transforms. In 2D the rows
/// are the planes, and there are no y transforms.
struct PlaneStage {
  LineJobs before;
  RowJob rows;
  LineJobs after;
};

/// Samples the pressure and the velocities, or one component that the scratch field holds.
struct SampleStage {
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
struct SpreadStage {
  SourceKind source = SourceKind::pressure;
};

/// Fills SlabView::energy_readings.
struct EnergyStage {
  /// Whether EnergyReading::source_weights are wanted. They do not change.
  bool weighs_sources = false;
};

}  // namespace sonotile::core

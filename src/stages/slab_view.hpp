#pragma once

#include "fft/complex.hpp"
#include "stages/stage.hpp"

// What kernels know of a slab. The pointers are in the back end's memory. Rows count from the
// slab's first; a real field has `points[0]` values a row.

namespace sonotile::core {

/// The properties of the medium, as the equations use them.
enum class Coefficient : unsigned char {
  speed,
  ambient_density,
  b_on_a,
  tau,
  velocity_step_x,
  velocity_step_y,
  velocity_step_z,
};
inline constexpr int coefficient_count = 7;

constexpr Coefficient velocity_step_along(int axis) {
  return static_cast<Coefficient>(ordinal(Coefficient::velocity_step_x) + axis);
}

enum class MapKind : unsigned char {
  uniform,
  /// A table, indexed by the byte that each point has in SlabView::segments.
  segmented,
  field,
};

struct Map {
  const float* values = nullptr;
  float uniform = 0;

  [[nodiscard]] constexpr float at(MapKind kind, Index point, const unsigned char* segments) const {
    if (kind == MapKind::uniform) return uniform;
    return values[kind == MapKind::field ? point : segments[point]];
  }
};

/// The split density along x is kept for x < low_end and x >= high_begin. That covers the PML;
/// keeping more changes nothing.
struct RowEnds {
  int low_end = 0;
  int high_begin = 0;
  /// The values stored for a row.
  int stored = 0;

  [[nodiscard]] constexpr bool contains(int x) const { return x < low_end || x >= high_begin; }
  [[nodiscard]] constexpr int slot(int x) const {
    return x < low_end ? x : x - high_begin + low_end;
  }
};

/// What is fixed for a run, and compiled into the GPU's kernels.
struct SlabTraits {
  int dimensions = 3;
  int points[3] = {1, 1, 1};
  /// The bins in a row of a work field: points[0] / 2 + 1, and padding that is kept at zero.
  int pitch = 0;
  /// The unused bins after each plane of a work field. None in 2D.
  int plane_gap = 0;
  RowEnds row_ends;
  bool odd_rows = false;
  bool stretched = false;
  bool axisymmetric = false;
  bool nonlinear = false;
  Absorption absorption = Absorption::none;
  /// The three velocity steps are of one kind.
  MapKind maps[coefficient_count] = {};
  bool velocity_sources = false;
  bool pressure_source = false;
  bool velocity_extremes = false;
  bool pressure_extremes = false;
  bool whole_grid_tones = false;
  /// Whether the rows that have a sensor are to be kept in `loss_field`.
  bool keeps_loss = false;

  /// The bins of a work field that precede one of the slab's rows.
  [[nodiscard]] constexpr Index bins_before(Index row) const {
    return row * pitch + (plane_gap == 0 ? 0 : row / points[1] * plane_gap);
  }
};

/// A value for each bin of a line, for each Factor.
struct FactorTables {
  const Bin* tables[factor_count] = {};

  /// Null for Factor::none.
  constexpr const Bin* operator[](Factor factor) const { return tables[ordinal(factor)]; }
};

struct AxisView {
  FactorTables factors;
  const float* density_damping = nullptr;
  const float* velocity_damping = nullptr;
  const float* no_damping = nullptr;
  const float* stretch = nullptr;
  const float* staggered_stretch = nullptr;
  /// Along a radius, at the staggered points.
  const float* inverse_radii = nullptr;
  float* split_density = nullptr;
  /// For y and z: each row's row in `split_density`, or -1 outside the layers.
  const int* layer_rows = nullptr;
};

/// The elements that overlap at point i of a source are entries starts[i] to starts[i + 1].
struct SpreadView {
  Index points = 0;
  const Index* starts = nullptr;
  const int* elements = nullptr;
  const float* weights = nullptr;
  /// Each point's value in this step. Null if the source has no elements in this slab.
  float* values = nullptr;
};

struct SourceView {
  SourceMode mode = SourceMode::additive;
  bool signal_per_point = false;
  /// The points of row r are entries row_start[r] to row_start[r + 1] of `x`, and of the signals.
  const Index* row_start = nullptr;
  const int* x = nullptr;
  /// Where its values begin in Frame::signals.
  Index first_signal = 0;
  /// In corrected mode, the source after its correction; with one signal, for a value of 1.
  float* filtered = nullptr;
  SpreadView spread;
};

/// What is kept of one quantity at the sensors.
struct ChannelView {
  /// Where its series begins in Frame::samples, or -1.
  Index first_sample = -1;
  double* sum_of_squares = nullptr;
  float* max = nullptr;
  float* min = nullptr;

  [[nodiscard]] constexpr bool wanted() const {
    return first_sample >= 0 || sum_of_squares || max || min;
  }
};

/// A quantity at one sensor, in the last three steps.
struct History {
  float oldest;
  float older;
  float last;
};

/// The mean intensity and heating at the sensors.
struct MeansView {
  bool nonlinear = false;
  MapKind density_kind = MapKind::uniform;
  MapKind speed_kind = MapKind::uniform;
  float reference_speed = 0;
  /// If Recording::averages_flux. The velocities are those at the pressure's points.
  History* histories[quantity_count] = {};
  /// If Recording::averages_loss.
  History* loss_history = nullptr;
  History* density_history = nullptr;
  double* intensity[3] = {};
  double* heating = nullptr;
};

/// A thread adds so many of an element's points, and the host adds those parts in a fixed order.
inline constexpr int terms_per_part = 16;

struct SensorView {
  Index count = 0;
  const Index* positions = nullptr;
  /// If given, each sensor is a part of an element, laid out as in ElementParts.
  const float* weights = nullptr;
  /// Non-zero for the rows that have a sensor.
  const unsigned char* rows = nullptr;
  ChannelView channels[quantity_count];
  ChannelView unstaggered[3];
  /// `count` values for each of SlabView::tone_parts.
  double* tones = nullptr;
  MeansView means;
};

/// The points that tell whether the wave has settled. See physics/settling.hpp.
struct WitnessView {
  /// How many witnesses the slabs before this one have.
  Index first = 0;
  Index count = 0;
  const Index* positions = nullptr;
  int sums_each = 0;
  double* sums = nullptr;
};

/// The energy in some of a slab's points. See energy_work.hpp.
struct EnergyReading {
  double energy = 0;
  /// The largest magnitude of the pressure, and its point.
  double peak = 0;
  Index peak_point = 0;
  /// By SourceKind: the most energy that a value of 1 amounts to at one of the source's points.
  float source_weights[source_kind_count] = {};
};

/// What changes from step to step.
struct Frame {
  Index step = 0;
  const float* signals = nullptr;
  float* samples = nullptr;
  /// Lowered to `step` if the pressure is not finite.
  long long* first_bad_step = nullptr;
};

struct SlabView {
  int first_row = 0;
  int rows = 0;
  Index points = 0;
  float dt = 0;
  float dispersion = 0;
  /// The order of the floats within a row is the back end's own.
  Bin* work[work_field_count] = {};
  float* velocity[3] = {};
  float* density = nullptr;
  AxisView axes[3];
  Map maps[coefficient_count];
  const unsigned char* segments = nullptr;
  SourceView sources[source_kind_count];
  SensorView sensors;
  WitnessView witnesses;
  EnergyReading* energy_readings = nullptr;
  float* max_all[quantity_count] = {};
  float* min_all[quantity_count] = {};
  /// Each harmonic of the pressure has a real and an imaginary part.
  int tone_parts = 0;
  /// A field for each of those.
  float* tones = nullptr;
  /// Where the step's physics::SampleWeights begin in Frame::signals.
  Index first_weight = 0;

  [[nodiscard]] constexpr float* tone_field(int part) const { return tones + part * points; }
  [[nodiscard]] constexpr float mean_weight(const Frame& frame) const {
    return frame.signals[first_weight];
  }
  [[nodiscard]] constexpr float tone_weight(const Frame& frame, int part) const {
    return frame.signals[first_weight + 1 + part];
  }
  [[nodiscard]] constexpr float witness_weight(const Frame& frame, int sum) const {
    return tone_weight(frame, tone_parts + sum);
  }
  [[nodiscard]] constexpr Index points_sampled_by(const SampleStage& stage) const {
    return stage.of_witnesses ? witnesses.count : sensors.count;
  }
};

/// Lines along the slowest axis that one slab transforms.
struct PencilView {
  int length = 0;
  /// The argument of kspace_corrections.
  int angle_halvings = 0;
  Index columns = 0;
  /// For each work field, the first column at each position along the line.
  Bin* const* planes[work_field_count] = {};
  /// Whether those are simply the planes of the slab's own work fields.
  bool whole_grid = false;
  /// If given, a weight for each position, which is 1 for those that are kept.
  const float* taper = nullptr;
  /// If given, a factor for each position, which is undone at the end. Only the first
  /// positions are then kept.
  const Bin* twist = nullptr;
  /// The positions whose results are stored.
  int kept_begin = 0;
  int kept_end = 0;
  /// The shares of theta^2 that depend on the column, and on the bin along the line.
  const float* column_angles = nullptr;
  const float* line_angles = nullptr;
  FactorTables factors;
};

}  // namespace sonotile::core

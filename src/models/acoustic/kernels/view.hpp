#pragma once

#include "models/acoustic/kernels/jobs.hpp"
#include "models/common/sensing.hpp"

// What the kernels of a wave know of a slab.

namespace sonotile::core::acoustic {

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

/// Which terms, sources and results a run has.
struct Features {
  bool stretched = false;
  bool axisymmetric = false;
  bool nonlinear = false;
  Absorption absorption = Absorption::none;
  /// The argument of kspace_corrections.
  int angle_halvings = 0;
  /// The three velocity steps are of one kind.
  MapKind maps[coefficient_count] = {};
  /// Whether they have no maps, and follow from the field of the ambient density and View::faces.
  bool derives_steps = false;
  bool velocity_sources = false;
  bool pressure_source = false;
  bool velocity_extremes = false;
  bool pressure_extremes = false;
  bool whole_grid_tones = false;
  /// Whether each sensor is a part of an element.
  bool senses_elements = false;
  /// Whether the rows that have a sensor are to be kept in `loss_field`.
  bool keeps_loss = false;
};

struct Traits : SlabShape, Features {};

struct AxisView {
  const float* density_damping = nullptr;
  const float* velocity_damping = nullptr;
  const float* no_damping = nullptr;
  const float* stretch = nullptr;
  const float* staggered_stretch = nullptr;
  /// Along a radius, at the staggered points.
  const float* inverse_radii = nullptr;
};

struct SourceView {
  SourceMode mode = SourceMode::additive;
  bool signal_per_point = false;
  /// Their entries are also those of the signals.
  PointRows points;
  /// Where its values begin in Frame::signals.
  Index first_signal = 0;
  /// In corrected mode, the source after its correction; with one signal, for a value of 1.
  float* filtered = nullptr;
  SpreadView spread;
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
  History* histories[fluid_quantity_count] = {};
  /// If Recording::averages_loss.
  History* loss_history = nullptr;
  History* density_history = nullptr;
  double* intensity[3] = {};
  double* heating = nullptr;
};

struct SensorView : SensorPlaces {
  ChannelView channels[fluid_quantity_count];
  ChannelView unstaggered[3];
  /// `count` values for each of View::tone_parts.
  double* tones = nullptr;
  MeansView means;
};

/// The points that tell whether the wave has settled. See models/acoustic/settling.hpp.
struct WitnessView {
  Index count = 0;
  const Index* positions = nullptr;
  int sums_each = 0;
  double* sums = nullptr;
};

/// The energy in some of a slab's points. See energy_work.hpp.
struct EnergyReading {
  double energy = 0;
  /// The largest magnitude of the pressure, and its place in a real field.
  double peak = 0;
  Index peak_point = 0;
  /// By SourceKind: the most energy that a value of 1 amounts to at one of the source's points.
  float source_weights[fluid_source_count] = {};
};

struct View : SlabView {
  float dt = 0;
  float dispersion = 0;
  float* velocity[3] = {};
  float* density = nullptr;
  /// Each axis's part of the density, in that axis's layers.
  float* split_density[3] = {};
  AxisView axes[3];
  Map maps[coefficient_count];
  /// By axis: the staggered density on the slab's face, for Features::derives_steps.
  const float* faces[3] = {};
  SourceView sources[fluid_source_count];
  SensorView sensors;
  WitnessView witnesses;
  EnergyReading* energy_readings = nullptr;
  float* max_all[fluid_quantity_count] = {};
  float* min_all[fluid_quantity_count] = {};
  /// Each harmonic of the pressure has a real and an imaginary part.
  int tone_parts = 0;
  /// A field for each of those.
  float* tones = nullptr;
  /// Where the step's SampleWeights begin in Frame::signals.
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
};

/// Gives a kernel's struct the types that engine/work.hpp asks for.
template <typename Kind, typename OwnJob>
struct Work : Kind {
  using Traits = acoustic::Traits;
  using View = acoustic::View;
  using Job = OwnJob;
};

}  // namespace sonotile::core::acoustic

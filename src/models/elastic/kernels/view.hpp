#pragma once

#include "engine/work.hpp"
#include "models/common/sensing.hpp"

// What the kernels of an elastic wave know of a slab.

namespace sonotile::core::elastic {

/// The moduli and viscosities at the points, the density on each axis's faces, and the shear
/// modulus and viscosity on the edges of each pair of axes.
enum class Coefficient : unsigned char { lambda, mu, chi, eta, density, edge_mu, edge_eta };
inline constexpr int coefficient_count = 7;

struct Features {
  bool viscous = false;
  MapKind maps[coefficient_count] = {};
};

struct Traits : SlabShape, Features {};

/// Means of neighbours make many combinations, so one array of segments may not serve all maps.
struct SegmentedMap : Map {
  const unsigned char* segments = nullptr;
};

/// A velocity or a stress. It is the sum of a part for each axis along which it has a derivative.
struct Component {
  int field = no_field;
  /// By axis: that part, in that axis's layers.
  float* parts[3] = {};
  /// By axis: LayerProfiles::others, and by how much `own` over that exceeds 1.
  const float* damping[3] = {};
  const float* excess[3] = {};
};

/// Whether a velocity or a stress has a part for this axis.
constexpr bool has_part(Quantity quantity, int axis) {
  const auto [a, b] = axes_of(quantity);
  return a == b || axis == a || axis == b;
}

/// The work fields that hold nothing between steps.
struct Scratch {
  /// Results are formed in the first derivative along the pencils.
  static constexpr int result_field = 0;

  /// By axis: the derivative of a stress or a velocity, and then that of a gain. The first along x
  /// is stored only for a source that holds a part.
  int derivatives[3][2] = {{no_field, no_field}, {no_field, no_field}, {no_field, no_field}};
  /// In a viscous medium: what the stresses have added to each velocity in this step.
  int gains[3] = {no_field, no_field, no_field};
};

/// All work fields hold real rows, and SlabView::factors include the transforms' normalisation.
struct RowView : SlabView {
  float dt = 0;
  Scratch scratch;
  /// By Quantity. The pressure has none.
  Component components[quantity_count];
  /// By Coefficient, and then by axis or pair of axes.
  SegmentedMap maps[coefficient_count][3];

  [[nodiscard]] constexpr const Component& component(Quantity quantity) const {
    return components[ordinal(quantity)];
  }
};

struct SourceView {
  bool holds = false;
  bool signal_per_point = false;
  Index count = 0;
  const Index* positions = nullptr;
  /// Where its values begin in Frame::signals.
  Index first_signal = 0;
  SpreadView spread;
  /// The energies of what each point has been given since the last measurement, added up.
  double* injected = nullptr;
  /// If it holds one part of a velocity: the sum of those others that no layer stores.
  float* rest = nullptr;
};

/// The energy in some of a slab's rows. See energy_work.hpp.
struct EnergyReading {
  double energy = 0;
  double injected = 0;
  /// The largest kinetic energy of one component at one point, and that velocity.
  double peak = 0;
  const float* loudest = nullptr;
};

struct View : RowView {
  int layer_points[3] = {};
  /// Whether each axis has a source of normal stress, all with the same points.
  bool normal_sources_coincide = false;
  /// The squared speed of a wave that would just leave its cell within the run.
  double least_squared_speed = 0;
  SourceView sources[source_kind_count];
  float* initial_pressure = nullptr;
  SensorPlaces sensors;
  ChannelView channels[quantity_count];
  ChannelView unstaggered[3];
  float* max_all[quantity_count] = {};
  float* min_all[quantity_count] = {};
  EnergyReading* energy_readings = nullptr;
};

/// Gives a kernel's struct the types that engine/work.hpp asks for. A smaller view makes a shorter
/// launch.
template <typename Kind, typename OwnJob, typename OwnView = View>
struct Work : Kind {
  using Traits = elastic::Traits;
  using View = OwnView;
  using Job = OwnJob;
};

}  // namespace sonotile::core::elastic

#pragma once

#include "engine/work.hpp"
#include "models/steady/kernels/equations.hpp"

// What the kernels of the steady state know of a slab.

namespace sonotile::core::steady {

/// The work fields hold real rows. The first two take turns at being the latest pressure.
inline constexpr int work_field_count = 3;
/// Within a step it gathers L p and the force, and then holds the weighted residual.
inline constexpr int term_field = 2;
/// Holds the density, without gaps, while the medium is loaded.
inline constexpr int density_field = 1;

constexpr int pressure_at(Index step) { return static_cast<int>(step % 2); }

/// The first three are those of Response. The buoyancy is 1 over the density half a cell along x.
enum class Coefficient : unsigned char { mobility, stiffness, friction, buoyancy };
inline constexpr int coefficient_count = 4;

/// Real operators along one axis. A gradient lands half a cell further on, and a divergence half a
/// cell back. `bound` is a divergence with the magnitudes of its stencil, times their sum. `blend`
/// is the residual's filter.
enum class Operator : unsigned char { identity, gradient, divergence, unstagger, bound, blend };
inline constexpr int operator_count = 6;

struct Features {
  /// The points in each of an axis's two layers.
  int layer_points[3] = {};
  /// Uniform or a field. The buoyancies along y and z are of the kind of that along x.
  MapKind maps[coefficient_count] = {};
  /// Whether there is a force at every point, as velocity sources make.
  bool spread_force = false;
};

struct Traits : SlabShape, Features {};

struct AxisView {
  /// By Operator, with the transforms' normalisation.
  const Bin* operators[operator_count] = {};
  /// For the first and for the second derivative: the PML's gain, and along y and z its memory.
  const float* gain[2] = {};
  Bin* memory[2] = {};
  /// Along y and z, as an array along lines, or else the same everywhere.
  Bin* buoyancy = nullptr;
  float uniform_buoyancy = 0;
};

/// What one block or thread has found. Magnitudes are squared.
struct Reading {
  double peak = 0;
  double witness_peak = 0;
  /// Between the phasor and its latest mean, and between that mean and the one before.
  double wobble = 0;
  double drift = 0;
  /// The largest step away from the free oscillation, roughly.
  double unrest = 0;
  /// In a survey of the medium: the largest 1 / c, and its point.
  double slowness = 0;
  Index point = 0;
};

struct View : SlabView {
  Pace pace;
  Map maps[coefficient_count];
  AxisView axes[3];
  float* row_memory[2] = {};
  /// The real and imaginary parts, if Features::spread_force.
  float* force[2] = {};
  /// The points at which the phasor is compared with earlier ones, as places among a work field's
  /// floats.
  Index witness_count = 0;
  const Index* witnesses = nullptr;
  /// The mean of each one's phasor since the last check, and then their means before that.
  Bin* means = nullptr;
  Reading* readings = nullptr;

  [[nodiscard]] SONOTILE_INLINE float* real(int field) const {
    return reinterpret_cast<float*>(work[field]);
  }
};

/// Where a point lies among the floats of a work field.
constexpr Index real_place(const SlabShape& shape, Index point) {
  return 2 * shape.bins_before(point / shape.points[0]) + point % shape.points[0];
}

/// Two derivatives along one axis, or other operators, with the buoyancy between them.
struct AxisJob {
  enum class Buoyancy : unsigned char { applied, left_out, stored };

  int from = 0;
  int to = term_field;
  /// Whether the result is added to what `to` holds.
  bool adds = false;
  /// Whether the PML acts.
  bool damped = false;
  /// `stored` keeps what the first operator gives as the buoyancy.
  Buoyancy buoyancy = Buoyancy::applied;
  Operator first = Operator::gradient;
  Operator second = Operator::divergence;
};

/// A phasor, as a combination of the values that the first two work fields hold at a point.
struct Combination {
  Bin weights[2] = {};

  [[nodiscard]] SONOTILE_INLINE Bin at(const View& slab, Index place) const {
    return scaled(weights[0], slab.real(0)[place]) + scaled(weights[1], slab.real(1)[place]);
  }
};

/// Gives a kernel's struct the types that engine/work.hpp asks for.
template <typename Kind, typename OwnJob>
struct Work : Kind {
  using Traits = steady::Traits;
  using View = steady::View;
  using Job = OwnJob;
};

}  // namespace sonotile::core::steady

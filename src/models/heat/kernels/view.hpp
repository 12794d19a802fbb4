#pragma once

#include "engine/work.hpp"
#include "models/heat/kernels/equations.hpp"

// What the kernels of heat know of a slab.

namespace sonotile::core::heat {

/// Between steps, the first work field holds the temperature's transform along x and y, and the
/// second is free. Within a step there is one for each axis, and then one for perfusion.
inline constexpr int temperature_spectrum = 0;
inline constexpr int spare_field = 1;

/// The equation is dT/dt = mobility div(conductivity grad T) - perfusion (T - ambient) + warming Q.
/// With a diffusion coefficient in place of the conductivity, the mobility is 1. Otherwise it is
/// the warming, which is 1 over the heat capacity of a cubic metre.
enum class Coefficient : unsigned char { warming, perfusion, conductivity };
inline constexpr int coefficient_count = 3;
/// The conductivity has a map for each axis, all of one kind.
inline constexpr int map_count = coefficient_count + 2;

/// The real fields of a slab. Temperatures are held less a constant, the base.
///
/// A float32 loses increments that are small beside it. So the temperature and the dose may each be
/// the sum of two fields: the steps add to the first, which is now and then carried to the second.
enum class Array : int {
  none = -1,
  rise,
  carried_rise,
  dose,
  carried_dose,
  peak,
  /// For jumps: the peak within one repeat. Then, for the last repeat that was stepped: its first
  /// temperature, its change, and by how much its peak and the steady temperature that would give
  /// its dose lie above the first.
  repeat_peak,
  node_start,
  node_change,
  node_peak_offset,
  node_dose_offset,
  /// The results of an earlier run with fewer substeps.
  earlier_rise,
  earlier_dose,
  earlier_peak,
  /// The spare work field. It must be cleared after such use.
  scratch,
  /// The filtered maps follow, one after another.
  first_slot,
};

constexpr Array slot_array(int slot) {
  return static_cast<Array>(ordinal(Array::first_slot) + slot);
}

struct Features {
  MapKind maps[coefficient_count] = {};
};

struct Traits : SlabShape, Features {};

/// What one block or thread has found of some values.
struct Reading {
  /// In magnitude.
  float largest = 0;
  double squares = 0;
  Index nonzero = 0;
};

struct View : SlabView {
  Map maps[map_count];
  /// Null for those that the run does not need.
  float* arrays[ordinal(Array::first_slot) + 1] = {};
  /// The derivatives along the pencils.
  const Bin* pencil_gradient = nullptr;
  const Bin* pencil_divergence = nullptr;
  Index sensor_count = 0;
  const Index* sensors = nullptr;
  Reading* readings = nullptr;

  /// Null for Array::none.
  [[nodiscard]] SONOTILE_INLINE float* array(Array which) const {
    if (which == Array::none) return nullptr;
    const int slot = ordinal(which) - ordinal(Array::first_slot);
    return slot < 0 ? arrays[ordinal(which)] : arrays[ordinal(Array::first_slot)] + slot * points;
  }
};

/// Gives a kernel's struct the types that engine/work.hpp asks for.
template <typename Kind, typename OwnJob>
struct Work : Kind {
  using Traits = heat::Traits;
  using View = heat::View;
  using Job = OwnJob;
};

}  // namespace sonotile::core::heat

#pragma once

#include "models/acoustic/kernels/equations.hpp"
#include "models/acoustic/kernels/view.hpp"

// Measures the wave's energy, by which the host tells a blow-up from a wave that its sources feed.
// The unit is twice the energy in a cell's volume. In an axisymmetric run a cell is a ring.

namespace sonotile::core::acoustic::energy_work {

/// Each of a slab's readings covers an equal share of its points.
constexpr int reading_count(Index points) {
  const auto count = ceil_div<Index>(points, 4096);
  return count < 1024 ? static_cast<int>(count) : 1024;
}

SONOTILE_INLINE void raise_to(float& largest, float value) {
  largest = value > largest ? value : largest;
}

/// What the squares of the density and of the velocities are multiplied by in the energy. A
/// point is a place in a real field.
struct Weights {
  const Traits& traits;
  const View& slab;

  [[nodiscard]] SONOTILE_INLINE float map(Coefficient which, Index point) const {
    return slab.maps[ordinal(which)].at(traits.maps[ordinal(which)], point, slab.segments);
  }
  /// The cell on the axis of symmetry is a disc, which is as large as a ring of radius 1/8.
  [[nodiscard]] SONOTILE_INLINE float radius(Index point, float offset) const {
    if (!traits.axisymmetric) return 1;
    const Index row = point / traits.points[0];
    return static_cast<float>(row) + (row == 0 && offset == 0 ? 0.125F : offset);
  }
  [[nodiscard]] SONOTILE_INLINE float of_density(Index point) const {
    const float speed = map(Coefficient::speed, point);
    return speed * speed / map(Coefficient::ambient_density, point) * radius(point, 0);
  }
  [[nodiscard]] SONOTILE_INLINE float of_velocity(int axis, Index point) const {
    return staggered_density(axis, point) * radius(point, axis == 1 ? 0.5F : 0);
  }
  [[nodiscard]] SONOTILE_INLINE float staggered_density(int axis, Index point) const {
    if (!traits.derives_steps) return slab.dt / map(velocity_step_along(axis), point);
    const SlabShape::Next next = traits.next(axis, point, slab.rows);
    if (next.on_face) return slab.faces[axis][next.place];
    const float* ambient = slab.maps[ordinal(Coefficient::ambient_density)].values;
    return (ambient[point] + ambient[next.place]) / 2;
  }
  /// A pressure source gives its value to each axis's part of the density.
  [[nodiscard]] SONOTILE_INLINE float of_source(SourceKind kind, Index point) const {
    const auto parts = static_cast<float>(traits.dimensions);
    if (kind == SourceKind::pressure) return parts * parts * of_density(point);
    return of_velocity(kind == SourceKind::transducer ? 0 : ordinal(kind), point);
  }
};

/// Raises each source's weight to the largest of those at its points in one row.
SONOTILE_INLINE void weigh_sources(const Weights& weights, Index row, EnergyReading& reading) {
  SONOTILE_UNROLL
  for (int kind = 0; kind < fluid_source_count; ++kind) {
    const SourceView& source = weights.slab.sources[kind];
    if (source.points.row_start == nullptr) continue;
    for (Index entry = source.points.row_start[row]; entry < source.points.row_start[row + 1];
         ++entry) {
      const Index point =
          row * weights.traits.points[0] + weights.traits.order.place(source.points.x[entry]);
      const float weight = weights.of_source(static_cast<SourceKind>(kind), point);
      raise_to(reading.source_weights[kind], weight);
    }
  }
}

}  // namespace sonotile::core::acoustic::energy_work

namespace sonotile::core::acoustic {

struct MeasureEnergy : Work<ReadingWork, EnergyJob> {
  using Reading = EnergyReading;

  static constexpr Index count(const View& slab, const EnergyJob& /*job*/) {
    return energy_work::reading_count(slab.points);
  }
  static constexpr EnergyReading* readings(const View& slab) { return slab.energy_readings; }

  static SONOTILE_INLINE void include(EnergyReading& reading, const EnergyReading& other) {
    reading.energy += other.energy;
    if (other.peak > reading.peak) {
      reading.peak = other.peak;
      reading.peak_point = other.peak_point;
    }
    for (int kind = 0; kind < fluid_source_count; ++kind) {
      const float weight = other.source_weights[kind];
      energy_work::raise_to(reading.source_weights[kind], weight);
    }
  }

  /// The part of reading `number` that falls to one of `lanes` threads. The sums are in double
  /// precision, since the square of a float32 value may overflow or vanish.
  static SONOTILE_INLINE EnergyReading measure(const Traits& traits, const View& slab,
                                               const EnergyJob& job, int number, int lane,
                                               int lanes) {
    const energy_work::Weights weights{traits, slab};
    const int count = energy_work::reading_count(slab.points);
    const auto share = round_up<Index>(ceil_div<Index>(slab.points, count), 32);
    const Index end = (number + 1) * share < slab.points ? (number + 1) * share : slab.points;
    EnergyReading reading;
    for (Index point = number * share + lane; point < end; point += lanes) {
      const double density = slab.density[point];
      reading.energy += density * density * weights.of_density(point);
      SONOTILE_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (axis == traits.dimensions) break;
        const double velocity = slab.velocity[axis][point];
        reading.energy += velocity * velocity * weights.of_velocity(axis, point);
      }
      const auto pressure = pressure_of<double>(density < 0 ? -density : density,
                                                weights.map(Coefficient::speed, point));
      if (pressure > reading.peak) {
        reading.peak = pressure;
        reading.peak_point = point;
      }
    }
    if (job.weighs_sources) {
      for (Index row = Index{lane} * count + number; row < slab.rows; row += Index{lanes} * count) {
        energy_work::weigh_sources(weights, row, reading);
      }
    }
    return reading;
  }
};

}  // namespace sonotile::core::acoustic

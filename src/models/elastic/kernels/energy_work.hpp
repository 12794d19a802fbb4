#pragma once

#include "models/elastic/kernels/point.hpp"

// Measures the wave's energy, by which the host tells a blow-up from a wave that its sources feed.

namespace sonotile::core::elastic {

/// Also collects SourceView::injected, and clears it. The unit is twice the energy in a unit
/// volume.
struct MeasureEnergy : Work<ReadingWork, int> {
  using Reading = EnergyReading;

  static constexpr int most_readings = 1024;

  static constexpr Index count(const View& slab, int /*job*/) {
    return slab.rows < most_readings ? slab.rows : most_readings;
  }
  static constexpr EnergyReading* readings(const View& slab) { return slab.energy_readings; }

  static SONOTILE_INLINE void include(EnergyReading& reading, const EnergyReading& other) {
    reading.energy += other.energy;
    reading.injected += other.injected;
    if (other.peak > reading.peak) {
      reading.peak = other.peak;
      reading.loudest = other.loudest;
    }
  }

  /// The sums are in double precision, since the square of a float32 value may overflow or vanish.
  static SONOTILE_INLINE EnergyReading measure(const Traits& traits, const View& slab, int job,
                                               int number, int lane, int lanes) {
    const Index shares = count(slab, job);
    EnergyReading reading;
    for (Index row = slab.rows * Index{number} / shares;
         row < slab.rows * (Index{number} + 1) / shares; ++row) {
      for (int x = lane; x < traits.points[0]; x += lanes)
        add_point(traits, Point(traits, slab, static_cast<int>(row), x), reading);
    }
    SONOTILE_ROLLED
    for (const SourceView& source : slab.sources) {
      const Index end = source.count * (number + 1) / shares;
      for (Index entry = source.count * number / shares + lane; entry < end; entry += lanes) {
        reading.injected += source.injected[entry];
        source.injected[entry] = 0;
      }
    }
    return reading;
  }

 private:
  static SONOTILE_INLINE void add_point(const Traits& traits, const Point& point,
                                        EnergyReading& reading) {
    double mean = 0;
    for (int a = 0; a < traits.dimensions; ++a) mean += point[stress_of(a, a)];
    mean /= traits.dimensions;
    double beyond_mean = 0;
    for (int a = 0; a < traits.dimensions; ++a) {
      const float& velocity = point[velocity_along(a)];
      const double kinetic = squared(velocity) * point.coefficient(Coefficient::density, a);
      include(reading, {kinetic, 0, kinetic, &velocity});
      beyond_mean += squared(point[stress_of(a, a)] - mean);
      for (int b = a + 1; b < traits.dimensions; ++b)
        reading.energy += squared(point[stress_of(a, b)]) * point.shear_compliance(pair_of(a, b));
    }
    reading.energy +=
        squared(mean) * point.bulk_compliance() + beyond_mean * point.normal_compliance();
  }
};

}  // namespace sonotile::core::elastic

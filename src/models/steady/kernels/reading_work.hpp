#pragma once

#include "models/steady/kernels/view.hpp"

namespace sonotile::core::steady {

/// Each of a slab's readings covers an equal share of its rows, and of its witnesses.
constexpr int reading_count(int rows) { return rows < 1024 ? rows : 1024; }

/// Surveys the speeds of a medium that is being loaded. Otherwise it measures how the phasor has
/// changed, just after a step, and begins a new mean.
struct TakeReading : Work<ReadingWork, TakeReading> {
  using Reading = steady::Reading;

  bool surveys = false;
  bool holds_air = false;
  Combination phasor;

  static constexpr Index count(const View& slab, const TakeReading& /*job*/) {
    return reading_count(slab.rows);
  }
  static constexpr Reading* readings(const View& slab) { return slab.readings; }

  static SONOTILE_INLINE void include(Reading& sum, const Reading& part) {
    raise_to(sum.peak, part.peak);
    raise_to(sum.witness_peak, part.witness_peak);
    raise_to(sum.wobble, part.wobble);
    raise_to(sum.drift, part.drift);
    raise_to(sum.unrest, part.unrest);
    if (part.slowness > sum.slowness) {
      sum.slowness = part.slowness;
      sum.point = part.point;
    }
  }

  static SONOTILE_INLINE Reading measure(const Traits& traits, const View& slab,
                                         const TakeReading& job, int number, int lane, int lanes) {
    const Index parts = reading_count(slab.rows);
    Reading reading;
    const Index rows = slab.rows;
    for (Index row = rows * number / parts; row < rows * (number + 1) / parts; ++row) {
      const Index start = 2 * traits.bins_before(row);
      for (int x = lane; x < traits.points[0]; x += lanes) {
        const Index point = row * traits.points[0] + x;
        if (job.surveys) {
          survey(slab, job, point, reading);
          continue;
        }
        constexpr int mobility = ordinal(Coefficient::mobility);
        raise_to(reading.peak, norm(job.phasor.at(slab, start + x)));
        raise_to(reading.unrest,
                 norm({slab.real(term_field)[start + x] *
                           slab.maps[mobility].at(traits.maps[mobility], point, nullptr),
                       0}));
      }
    }
    const Index witnesses = job.surveys ? 0 : slab.witness_count;
    for (Index i = witnesses * number / parts + lane; i < witnesses * (number + 1) / parts;
         i += lanes) {
      const Bin phasor = job.phasor.at(slab, slab.witnesses[i]);
      Bin& mean = slab.means[i];
      Bin& earlier = slab.means[witnesses + i];
      raise_to(reading.witness_peak, norm(phasor));
      raise_to(reading.wobble, norm(phasor - mean));
      raise_to(reading.drift, norm(mean - earlier));
      earlier = mean;
      mean = {};
    }
    return reading;
  }

  /// What stands for a value that is not finite.
  static constexpr double overflow = 1e300;

 private:
  static SONOTILE_INLINE void raise_to(double& largest, double value) {
    largest = value > largest ? value : largest;
  }

  static SONOTILE_INLINE double norm(Bin value) {
    const double square = double{value.re} * value.re + double{value.im} * value.im;
    return square < overflow ? square : overflow;
  }

  static SONOTILE_INLINE void survey(const View& slab, const TakeReading& job, Index point,
                                     Reading& reading) {
    if (job.holds_air && slab.real(density_field)[point] < air_limit) return;
    include(reading, {.slowness = 1 / slab.maps[ordinal(Coefficient::stiffness)].values[point],
                      .point = point});
  }
};

}  // namespace sonotile::core::steady

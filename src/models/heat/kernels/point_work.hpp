#pragma once

#include "models/heat/kernels/view.hpp"

namespace sonotile::core::heat {

inline constexpr float largest_float = 0x1.fffffep127F;

struct Term {
  Array array = Array::none;
  float weight = 1;
};

/// Some arrays, added in order, and then a constant. Arrays that the run lacks count as zero.
struct Sum {
  Term terms[3];
  float constant = 0;

  [[nodiscard]] SONOTILE_INLINE float at(const View& slab, Index point) const {
    float sum = 0;
    SONOTILE_UNROLL
    for (const Term& term : terms) {
      if (const float* values = slab.array(term.array)) sum += term.weight * values[point];
    }
    return sum + constant;
  }
};

/// Sets an array, which may be one of the sum's.
struct Assign : Work<PointWork, Assign> {
  enum class Form : unsigned char {
    sum,
    /// The sum, or the largest float32 if it has overflowed.
    bounded,
    /// 1 where the sum is a lesion's dose, and otherwise 0.
    lesion,
    /// From -1 to 1, and the same however the grid is split.
    noise,
  };

  Array to = Array::none;
  Sum sum;
  Form form = Form::sum;

  static constexpr Index count(const View& slab, const Assign& /*job*/) { return slab.points; }

  static SONOTILE_INLINE void run(const Traits& /*traits*/, const View& slab, const Assign& job,
                                  const Frame& /*frame*/, Index point) {
    float value = job.sum.at(slab, point);
    if (job.form == Form::bounded) value = at_most(value, largest_float);
    if (job.form == Form::lesion) value = value >= lesion_dose ? 1 : 0;
    if (job.form == Form::noise) value = noise(slab.points / slab.rows * slab.first_row + point);
    slab.array(job.to)[point] = value;
  }

 private:
  static SONOTILE_INLINE float noise(Index point) {
    auto hash = static_cast<unsigned long long>(point + 1) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 29U) * 0xbf58476d1ce4e5b9ULL;
    return static_cast<float>(hash >> 40U) * 0x1p-23F - 1;
  }
};

/// A Sum at the sensors.
struct Sample : Work<PointWork, Sum> {
  static constexpr Index count(const View& slab, const Sum& /*sum*/) { return slab.sensor_count; }

  static SONOTILE_INLINE void run(const Traits& /*traits*/, const View& slab, const Sum& sum,
                                  const Frame& frame, Index sensor) {
    frame.samples[sensor] = sum.at(slab, slab.sensors[sensor]);
  }
};

/// Each of a slab's readings covers an equal share of its rows.
constexpr int reading_count(int rows) { return rows < 1024 ? rows : 1024; }

/// Measures a Sum in a corner of the grid.
struct Measure : Work<ReadingWork, Measure> {
  using Reading = heat::Reading;

  Sum sum;
  /// The points along each axis of the corner, and of the grid.
  Index corner[3] = {};
  Index size[3] = {};

  static constexpr Index count(const View& slab, const Measure& /*job*/) {
    return reading_count(slab.rows);
  }
  static constexpr Reading* readings(const View& slab) { return slab.readings; }

  static SONOTILE_INLINE void include(Reading& whole, const Reading& part) {
    whole.largest = at_least(whole.largest, part.largest);
    whole.squares += part.squares;
    whole.nonzero += part.nonzero;
  }

  /// A value that is not finite counts as the largest float32.
  static SONOTILE_INLINE Reading measure(const Traits& /*traits*/, const View& slab,
                                         const Measure& job, int number, int lane, int lanes) {
    const Index parts = reading_count(slab.rows);
    const Index rows = slab.rows;
    Reading reading;
    for (Index row = rows * number / parts; row < rows * (number + 1) / parts; ++row) {
      const Index in_grid = slab.first_row + row;
      if (in_grid % job.size[1] >= job.corner[1] || in_grid / job.size[1] >= job.corner[2])
        continue;
      for (Index x = lane; x < job.corner[0]; x += lanes) {
        const float value = job.sum.at(slab, row * job.size[0] + x);
        const float size = at_most(value < 0 ? -value : value, largest_float);
        include(reading, {size, double{size} * size, size > 0 ? 1 : 0});
      }
    }
    return reading;
  }
};

}  // namespace sonotile::core::heat

#pragma once

#include "models/elastic/kernels/equations.hpp"
#include "models/elastic/kernels/point.hpp"

namespace sonotile::core::elastic {

/// Samples every quantity that is wanted, or one velocity that the result field holds.
struct SampleJob {
  int unstaggered_axis = -1;
};

struct Sample : Work<PointWork, SampleJob> {
  static constexpr Index count(const View& slab, const SampleJob& /*job*/) {
    return slab.sensors.count;
  }

  static SONOTILE_INLINE void run(const Traits& traits, const View& slab, const SampleJob& job,
                                  const Frame& frame, Index sensor) {
    const auto sample = [&](const ChannelView& channel, const auto& value_at) {
      if (!channel.wanted()) return;
      record(channel, frame, sensor,
             sensed(slab.sensors.weights != nullptr, slab.sensors, sensor,
                    [&](Index position) { return value_at(Point(traits, slab, position)); }));
    };
    const auto sample_field = [&](const ChannelView& channel, int field) {
      sample(channel, [&](const Point& point) { return point[field]; });
    };
    if (job.unstaggered_axis >= 0) {
      sample_field(slab.unstaggered[job.unstaggered_axis], Scratch::result_field);
      return;
    }
    sample(slab.channels[ordinal(Quantity::pressure)], [&](const Point& point) {
      float trace = 0;
      for (int a = 0; a < traits.dimensions; ++a) trace += point[stress_of(a, a)];
      return pressure_of(trace, traits.dimensions);
    });
    SONOTILE_ROLLED
    for (int quantity = 1; quantity < quantity_count; ++quantity)
      sample_field(slab.channels[quantity], slab.components[quantity].field);
  }
};

}  // namespace sonotile::core::elastic

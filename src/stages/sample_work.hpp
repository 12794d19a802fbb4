#pragma once

#include "stages/slab_view.hpp"

namespace sonotile::sample_work {

SONOTILE_INLINE void record(const ChannelView& channel, const Frame& frame, Index sensor,
                            const float* field) {
  if (channel.first_sample >= 0) frame.samples[channel.first_sample + sensor] = *field;
  if (channel.sum_of_squares) channel.sum_of_squares[sensor] += double{*field} * *field;
  if (channel.max && *field > channel.max[sensor]) channel.max[sensor] = *field;
  if (channel.min && *field < channel.min[sensor]) channel.min[sensor] = *field;
}

SONOTILE_INLINE void sample(const SlabTraits& traits, const SlabView& slab,
                            const SampleStage& stage, const Frame& frame, Index sensor) {
  const SensorView& sensors = slab.sensors;
  const Index position = sensors.positions[sensor];
  const auto kept_in = [&](int field) {
    const Bin* row = slab.work[field] + position / traits.points[0] * traits.pitch;
    return reinterpret_cast<const float*>(row) + position % traits.points[0];
  };
  if (stage.unstaggered_axis >= 0) {
    record(sensors.unstaggered[stage.unstaggered_axis], frame, sensor, kept_in(scratch_field));
    return;
  }
  record(sensors.channels[ordinal(Quantity::pressure)], frame, sensor, kept_in(pressure_field));
  for (int axis = 0; axis < traits.dimensions; ++axis) {
    record(sensors.channels[ordinal(velocity_along(axis))], frame, sensor,
           slab.velocity[axis] + position);
  }
}

}  // namespace sonotile::sample_work

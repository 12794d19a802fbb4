#pragma once

#include "models/acoustic/kernels/equations.hpp"
#include "models/acoustic/kernels/view.hpp"

namespace sonotile::core::acoustic::sample_work {

SONOTILE_INLINE void fit_tones(const View& slab, const Frame& frame, Index sensor, float pressure) {
  for (int part = 0; part < slab.tone_parts; ++part) {
    slab.sensors.tones[part * slab.sensors.count + sensor] +=
        double{pressure} * slab.tone_weight(frame, part);
  }
}

/// Adds a value, and gives the quantity a step and a half before it. Time is mirrored about an
/// initial pressure: scalars are even in it, and velocities odd.
SONOTILE_INLINE Midpoint remember(History& history, float value, const SampleJob& job,
                                  bool velocity) {
  auto& [oldest, older, last] = history;
  if (job.mirrors_start) oldest = velocity ? -value : last;
  const Midpoint midpoint = acoustic::midpoint(oldest, older, last, value);
  history = {older, last, value};
  return midpoint;
}

SONOTILE_INLINE float ambient_density(const View& slab, Index place) {
  return slab.maps[ordinal(Coefficient::ambient_density)].at(slab.sensors.means.density_kind, place,
                                                             slab.segments);
}

SONOTILE_INLINE float speed_at(const View& slab, Index place) {
  return slab.maps[ordinal(Coefficient::speed)].at(slab.sensors.means.speed_kind, place,
                                                   slab.segments);
}

/// `place` is the sensor's in a real field, and `loss` the part of the pressure that absorption
/// adds.
SONOTILE_INLINE void average_pressure(const View& slab, const SampleJob& job, const Frame& frame,
                                      Index sensor, Index place, float pressure, float loss) {
  const MeansView& means = slab.sensors.means;
  float working_pressure = 0;
  if (History* history = means.histories[ordinal(Quantity::pressure)]) {
    working_pressure = remember(history[sensor], pressure, job, false).value;
  }
  if (means.loss_history) {
    working_pressure = remember(means.loss_history[sensor], loss, job, false).value;
  }
  if (!means.heating) return;
  const auto density = remember(means.density_history[sensor], slab.density[place], job, false);
  means.heating[sensor] += double{slab.mean_weight(frame)} *
                           compression_power(means.nonlinear, ambient_density(slab, place),
                                             means.reference_speed / speed_at(slab, place),
                                             working_pressure, density, slab.dt);
}

/// After average_pressure. Velocities lag half a step, so their midpoint is at the oldest
/// pressure's time.
SONOTILE_INLINE void average_velocity(const View& slab, const SampleJob& job, const Frame& frame,
                                      Index sensor, Index place, float value) {
  const MeansView& means = slab.sensors.means;
  const int axis = job.unstaggered_axis;
  const auto velocity =
      remember(means.histories[ordinal(velocity_along(axis))][sensor], value, job, true);
  const double weight = slab.mean_weight(frame);
  if (double* intensity = means.intensity[axis]) {
    intensity[sensor] +=
        weight * means.histories[ordinal(Quantity::pressure)][sensor].oldest * velocity.value;
  }
  if (means.heating && !means.loss_history) {
    means.heating[sensor] +=
        weight * acceleration_power(ambient_density(slab, place), velocity, slab.dt);
  }
}

/// The density stands in for the pressure, which is not kept for most rows.
SONOTILE_INLINE void sample_witness(const Traits& traits, const View& slab, const Frame& frame,
                                    Index witness) {
  const WitnessView& witnesses = slab.witnesses;
  const Index place = traits.order.place(witnesses.positions[witness]);
  const double pressure = pressure_of(slab.density[place], speed_at(slab, place));
  for (int sum = 0; sum < witnesses.sums_each; ++sum) {
    witnesses.sums[witness * witnesses.sums_each + sum] +=
        pressure * slab.witness_weight(frame, sum);
  }
}

SONOTILE_INLINE void sample(const Traits& traits, const View& slab, const SampleJob& job,
                            const Frame& frame, Index sensor) {
  if (job.of_witnesses) {
    sample_witness(traits, slab, frame, sensor);
    return;
  }
  const SensorView& sensors = slab.sensors;
  const auto kept_in = [&](int field) {
    return sensed(traits.senses_elements, sensors, sensor, [&](Index position) {
      const Bin* row = slab.work[field] + traits.bins_before(position / traits.points[0]);
      return reinterpret_cast<const float*>(row)[position % traits.points[0]];
    });
  };
  const Index place = job.averages ? traits.order.place(sensors.positions[sensor]) : 0;
  if (job.unstaggered_axis >= 0) {
    const float velocity = kept_in(scratch_field);
    if (job.records) record(sensors.unstaggered[job.unstaggered_axis], frame, sensor, velocity);
    if (job.averages) average_velocity(slab, job, frame, sensor, place, velocity);
    return;
  }
  const float pressure = kept_in(pressure_field);
  if (job.averages) {
    average_pressure(slab, job, frame, sensor, place, pressure,
                     job.has_loss ? kept_in(loss_field) : 0);
  }
  if (job.fits_tones) fit_tones(slab, frame, sensor, pressure);
  if (!job.records) return;
  record(sensors.channels[ordinal(Quantity::pressure)], frame, sensor, pressure);
  for (int axis = 0; axis < traits.dimensions; ++axis) {
    const ChannelView& channel = sensors.channels[ordinal(velocity_along(axis))];
    if (!channel.wanted()) continue;
    record(channel, frame, sensor,
           sensed(traits.senses_elements, sensors, sensor, [&](Index position) {
             return slab.velocity[axis][traits.order.place(position)];
           }));
  }
}

}  // namespace sonotile::core::acoustic::sample_work

namespace sonotile::core::acoustic {

struct Sample : Work<PointWork, SampleJob> {
  static constexpr Index count(const View& slab, const SampleJob& job) {
    return job.of_witnesses ? slab.witnesses.count : slab.sensors.count;
  }

  static SONOTILE_INLINE void run(const Traits& traits, const View& slab, const SampleJob& job,
                                  const Frame& frame, Index sensor) {
    sample_work::sample(traits, slab, job, frame, sensor);
  }
};

}  // namespace sonotile::core::acoustic

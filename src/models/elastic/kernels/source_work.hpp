#pragma once

#include "models/elastic/kernels/equations.hpp"
#include "models/elastic/kernels/point.hpp"

namespace sonotile::core::elastic {

struct SourceJob {
  SourceKind kind = SourceKind::pressure;
  /// Whether the sources of all normal stresses drive in this step.
  bool all_normal_sources_drive = false;
};

/// Gives a source's points their values, right after the update of what it drives. A pressure
/// source drives each normal stress, and its signal is in their sign.
struct Inject : Work<PointWork, SourceJob> {
  static constexpr Index count(const View& slab, const SourceJob& job) {
    return slab.sources[ordinal(job.kind)].count;
  }

  static SONOTILE_INLINE void run(const Traits& traits, const View& slab, const SourceJob& job,
                                  const Frame& frame, Index entry) {
    const SourceView& source = slab.sources[ordinal(job.kind)];
    const Point point(traits, slab, source.positions[entry]);
    const float value = value_of(source, frame, entry);
    const Quantity quantity = driven_by(job.kind);
    const auto [a, b] = axes_of(quantity);
    const int parts = traits.dimensions;
    double& energy = source.injected[entry];
    if (quantity == Quantity::pressure) {
      for (int axis = 0; axis < parts; ++axis)
        drive_stress(traits, point, stress_of(axis, axis), source.holds, value);
      energy += squared(1.0 * parts * value) * point.bulk_compliance();
    } else if (!is_stress(quantity)) {
      drive_velocity(traits, slab, point, a, entry, value);
      energy += squared(value) * point.coefficient(Coefficient::density, a);
    } else if (a != b) {
      drive_stress(traits, point, quantity, source.holds, value);
      energy += squared(2.0 * value) * point.shear_compliance(pair_of(a, b));
    } else {
      drive_stress(traits, point, quantity, source.holds, value);
      // What all normal stresses get alike is a pressure, and strains no fluid without bound.
      const bool alike = slab.normal_sources_coincide && job.all_normal_sources_drive;
      double mean = 0;
      for (int axis = 0; alike && axis < parts; ++axis)
        mean += value_of(slab.sources[ordinal(source_for(stress_of(axis, axis)))], frame, entry);
      energy += squared(mean) * point.bulk_compliance() / parts +
                squared(1.0 * parts * value - mean) *
                    (point.normal_compliance() + point.bulk_compliance());
    }
  }

 private:
  static SONOTILE_INLINE float value_of(const SourceView& source, const Frame& frame, Index entry) {
    const float* signals = frame.signals + source.first_signal;
    if (source.spread.starts != nullptr) return source.spread.sum(signals, entry);
    return signals[source.signal_per_point ? entry : 0];
  }

  /// Each part gets the whole value.
  static SONOTILE_INLINE void drive_stress(const Traits& traits, const Point& point,
                                           Quantity stress, bool holds, float value) {
    float sum = holds ? 0 : point[stress];
    for (int axis = 0; axis < traits.dimensions; ++axis) {
      if (!has_part(stress, axis)) continue;
      sum += value;
      if (float* part = point.part(stress, axis)) *part = holds ? value : *part + value;
    }
    point[stress] = sum;
  }

  /// The value goes to the part of the velocity's own axis.
  static SONOTILE_INLINE void drive_velocity(const Traits& traits, const View& slab,
                                             const Point& point, int a, Index entry, float value) {
    const SourceView& source = slab.sources[ordinal(source_for(velocity_along(a)))];
    float& velocity = point[velocity_along(a)];
    if (float* own = point.part(velocity_along(a), a)) *own = source.holds ? value : *own + value;
    if (!source.holds) {
      velocity += value;
    } else if (source.rest != nullptr) {
      velocity = value + other_parts(traits, slab, point, a, source.rest[entry]);
    } else {
      // The viscous stress must see the motion that the point really makes.
      if (traits.viscous) point[slab.scratch.gains[a]] += value - velocity;
      velocity = value;
      for (int axis = 0; axis < traits.dimensions; ++axis) {
        float* part = point.part(velocity_along(a), axis);
        if (axis != a && part != nullptr) *part = 0;
      }
    }
  }

  /// The sum of the parts that run on beside a held one. It advances `rest` by this step.
  static SONOTILE_INLINE float other_parts(const Traits& traits, const View& slab,
                                           const Point& point, int a, float& rest) {
    float damping = 1;
    float derivatives = 0;
    float stored = 0;
    for (int axis = 0; axis < traits.dimensions; ++axis) {
      damping *= slab.component(velocity_along(a)).damping[axis][point.along(axis)];
      if (axis == a) continue;
      if (const float* part = point.part(velocity_along(a), axis)) {
        stored += *part;
      } else {
        derivatives += point[slab.scratch.derivatives[axis][0]];
      }
    }
    rest =
        damped(rest, damping, slab.dt / point.coefficient(Coefficient::density, a) * derivatives);
    return rest + stored;
  }
};

}  // namespace sonotile::core::elastic

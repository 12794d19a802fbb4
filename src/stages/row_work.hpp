#pragma once

#include "physics/equations.hpp"
#include "stages/slab_view.hpp"

// The work on rows, written once for both back ends. `Rows` is a few rows of a slab, shared by
// some GPU threads or held by one CPU thread. It provides:
//
//   traits, slab, frame               what it works on
//   may_be_axisymmetric               a constant, which spares NVRTC transforms that never run
//   tile(n)                           room for a value at each point; n = 0 to 2 are distinct
//   inverse(tile, field, factor)      from a work field; inverse_of_sum(tile) adds all D of them
//   forward(tile, field, factor)      to a work field; spoils the tile; false if it was not finite
//   each(f), each_in_layer(axis, f)   call f(at) for groups of points
//   each_axis(f)                      calls f(axis)
//   touches_layer(axis)               whether each_in_layer has anything to do
//   each_source_point(source, f)      calls f(row, x, entry) once the tile's stores are visible;
//                                     false if there is none
//   keep(tile, field, which)          stores real rows in a work field
//   prefetch, prefetch_spectrum       hints
//   report_divergence()
//
// and `at` provides load, store and store_changes for real fields, load_split and store_split,
// coefficient, along for the tables of an axis, zero, larger, smaller, and tile[at].

namespace sonotile::core::row_work {

/// The value by which a corrected source's filtered field is multiplied in this step.
SONOTILE_INLINE float filtered_amplitude(const SourceView& source, const Frame& frame) {
  return source.signal_per_point ? 1.0F : frame.signals[source.first_signal];
}

SONOTILE_INLINE float signal_at(const SourceView& source, const Frame& frame, Index entry) {
  if (source.spread.values) return source.spread.values[entry];
  return frame.signals[source.first_signal + (source.signal_per_point ? entry : 0)];
}

template <typename Rows, typename Tile>
SONOTILE_INLINE void load(const Rows& rows, Tile& tile, const float* field) {
  rows.each([&](const auto& at) { tile[at] = at.load(field); });
}

template <typename Rows, typename Tile>
SONOTILE_INLINE void store(const Rows& rows, Tile& tile, float* field) {
  rows.each([&](const auto& at) { at.store(field, tile[at]); });
}

template <typename Rows, typename Tile>
SONOTILE_INLINE void clear(const Rows& rows, Tile& tile) {
  rows.each([&](const auto& at) { tile[at] = at.zero(); });
}

/// Loads and stores are separate loops throughout, so that a GPU thread's loads overlap.
template <typename Rows, typename Tile>
SONOTILE_INLINE void track_extremes(const Rows& rows, Tile& tile, Quantity quantity) {
  auto old = rows.tile(2);
  if (float* max = rows.slab.max_all[ordinal(quantity)]) {
    load(rows, old, max);
    rows.each(
        [&](const auto& at) { at.store_changes(max, old[at], at.larger(old[at], tile[at])); });
  }
  if (float* min = rows.slab.min_all[ordinal(quantity)]) {
    load(rows, old, min);
    rows.each(
        [&](const auto& at) { at.store_changes(min, old[at], at.smaller(old[at], tile[at])); });
  }
}

template <typename Rows, typename Tile>
SONOTILE_INLINE void fit_tones(const Rows& rows, Tile& pressure) {
  auto sum = rows.tile(2);
  for (int part = 0; part < rows.slab.tone_parts; ++part) {
    float* field = rows.slab.tone_field(part);
    const float weight = rows.slab.tone_weight(rows.frame, part);
    rows.each([&](const auto& at) { sum[at] = at.load(field) + pressure[at] * weight; });
    store(rows, sum, field);
  }
}

/// Points are few, so they are set in memory, and the tile is read again if there were any.
template <typename Rows>
SONOTILE_INLINE bool inject_points(const Rows& rows, const SourceView& source, SourceMode mode,
                                   float* field, float weight) {
  return rows.each_source_point(source, [&](int row, int x, Index entry) {
    const Index point = Index{row} * rows.traits.points[0] + x;
    field[point] =
        physics::injected(mode, field[point], weight * signal_at(source, rows.frame, entry));
  });
}

/// In an axisymmetric run, the radial velocity over the radius is a part of the divergence.
template <typename Rows, typename Tile>
SONOTILE_INLINE void publish_spreading(const Rows& rows, Tile& velocity) {
  if constexpr (Rows::may_be_axisymmetric) {
    const float* inverse_radii = rows.slab.axes[1].inverse_radii;
    auto spreading = rows.tile(1);
    rows.each([&](const auto& at) { spreading[at] = velocity[at] * at.along(1, inverse_radii); });
    rows.forward(spreading, spreading_field, Factor::none);
  }
}

template <typename Rows, typename Tile>
SONOTILE_INLINE void add_spreading(const Rows& rows, Tile& gradient) {
  if constexpr (Rows::may_be_axisymmetric) {
    auto spreading = rows.tile(2);
    rows.inverse(spreading, spreading_field, Factor::none);
    rows.each([&](const auto& at) { gradient[at] = gradient[at] + spreading[at]; });
  }
}

template <typename Rows>
SONOTILE_INLINE void update_velocity(const Rows& rows, const RowJob& job, int axis) {
  const SlabTraits& traits = rows.traits;
  const AxisView& along = rows.slab.axes[axis];
  float* velocity = rows.slab.velocity[axis];
  const SourceView& source = rows.slab.sources[axis];
  const bool driven = traits.velocity_sources && job.driving[axis];
  const float* filtered = driven ? source.filtered : nullptr;
  rows.prefetch(velocity);
  rows.prefetch(Coefficient::velocity_step_x, axis);

  auto tile = rows.tile(0);
  rows.inverse(tile, axis, axis == 0 ? Factor::gradient : Factor::none);
  const float* damping = job.damped ? along.velocity_damping : along.no_damping;
  rows.each([&](const auto& at) {
    auto step = at.coefficient(Coefficient::velocity_step_x, axis);
    if (traits.stretched) step = step * at.along(axis, along.staggered_stretch);
    tile[at] = physics::next_velocity(at.load(velocity), at.along(axis, damping), step, tile[at]);
  });
  if (filtered) {
    const float amplitude = filtered_amplitude(source, rows.frame);
    rows.each([&](const auto& at) { tile[at] = tile[at] + at.load(filtered) * amplitude; });
  }
  store(rows, tile, velocity);

  bool changed = driven && !filtered && inject_points(rows, source, source.mode, velocity, 1);
  constexpr int transducer = ordinal(SourceKind::transducer);
  if (traits.velocity_sources && axis == 0 && job.driving[transducer]) {
    changed |=
        inject_points(rows, rows.slab.sources[transducer], SourceMode::additive, velocity, 1);
  }
  if (changed) load(rows, tile, velocity);

  if (traits.velocity_extremes && job.sampled) track_extremes(rows, tile, velocity_along(axis));
  if (axis == 1 && traits.axisymmetric) publish_spreading(rows, tile);
  rows.forward(tile, axis, axis == 0 ? Factor::divergence : Factor::none);
}

/// Records the pressure, and leaves its spectrum for the next step.
template <typename Rows, typename Tile>
SONOTILE_INLINE void publish_pressure(const Rows& rows, const RowJob& job, Tile& pressure) {
  rows.keep(pressure, pressure_field, job.kept_pressure);
  if (rows.traits.pressure_extremes && job.sampled) {
    track_extremes(rows, pressure, Quantity::pressure);
  }
  if (rows.traits.whole_grid_tones && job.fits_tones) fit_tones(rows, pressure);
  if (!rows.forward(pressure, pressure_spectrum, Factor::none)) rows.report_divergence();
}

template <typename Rows>
SONOTILE_INLINE void prefetch_for_pressure(const Rows& rows, const RowJob& job) {
  rows.prefetch(Coefficient::speed);
  if (rows.traits.absorption != Absorption::none) rows.prefetch(Coefficient::tau);
  if (rows.traits.nonlinear) rows.prefetch(Coefficient::b_on_a);
  if (rows.traits.pressure_extremes && job.sampled) {
    constexpr int pressure = ordinal(Quantity::pressure);
    if (rows.slab.max_all[pressure]) rows.prefetch(rows.slab.max_all[pressure]);
    if (rows.slab.min_all[pressure]) rows.prefetch(rows.slab.min_all[pressure]);
  }
}

template <typename At, typename T>
SONOTILE_INLINE T with_nonlinearity(const SlabTraits& traits, const At& at, T density) {
  if (!traits.nonlinear) return density;
  return density + physics::nonlinear_term(at.coefficient(Coefficient::b_on_a), density,
                                           at.coefficient(Coefficient::ambient_density));
}

/// Keeps the part of the pressure that absorption adds, for the heating. With a power law,
/// `compression` has been filtered. Tile 2 is spoiled.
template <typename Rows, typename Tile>
SONOTILE_INLINE void keep_loss(const Rows& rows, const RowJob& job, Tile& compression) {
  if (!rows.traits.keeps_loss || job.kept_pressure == KeptRows::none) return;
  auto loss = rows.tile(2);
  rows.each([&](const auto& at) {
    const auto term = physics::stokes_term(at.coefficient(Coefficient::tau), compression[at]);
    loss[at] = physics::pressure_of(term, at.coefficient(Coefficient::speed));
  });
  rows.keep(loss, loss_field, KeptRows::sensors);
}

/// A pressure source gives its whole value to each axis's part of the density.
template <typename Rows>
SONOTILE_INLINE void inject_into_layers(const Rows& rows, const SourceView& source) {
  const SlabTraits& traits = rows.traits;
  rows.each_source_point(source, [&](int row, int x, Index entry) {
    const auto inject = [&](float* part) {
      *part = physics::injected(source.mode, *part, signal_at(source, rows.frame, entry));
    };
    const AxisView* axes = rows.slab.axes;
    if (traits.row_ends.contains(x)) {
      inject(axes[0].split_density + Index{row} * traits.row_ends.stored + traits.row_ends.slot(x));
    }
    for (int axis = 1; axis < traits.dimensions; ++axis) {
      const Index layer_row = axes[axis].layer_rows[row];
      if (layer_row >= 0) inject(axes[axis].split_density + layer_row * traits.points[0] + x);
    }
  });
}

template <typename Rows>
SONOTILE_INLINE void update_density(const Rows& rows, const RowJob& job) {
  const SlabTraits& traits = rows.traits;
  const SlabView& slab = rows.slab;
  const SourceView& source = slab.sources[ordinal(SourceKind::pressure)];
  const bool driven = traits.pressure_source && job.driving[ordinal(SourceKind::pressure)];
  const float* filtered = driven ? source.filtered : nullptr;
  const float amplitude = filtered ? filtered_amplitude(source, rows.frame) : 0.0F;
  const auto parts = static_cast<float>(traits.dimensions);
  const bool forms_pressure = traits.absorption != Absorption::power_law;
  for (int axis = 1; axis < traits.dimensions; ++axis) rows.prefetch_spectrum(axis);
  rows.prefetch(slab.density);
  rows.prefetch(Coefficient::ambient_density);
  if (filtered) rows.prefetch(filtered);
  if (forms_pressure) prefetch_for_pressure(rows, job);

  const auto weight = [&](const auto& at) {
    return physics::compression_weight(traits.nonlinear,
                                       at.coefficient(Coefficient::ambient_density),
                                       at.load(slab.density), slab.dt);
  };

  // First what the layers take from the density, for which one axis's gradient is needed.
  auto gradient = rows.tile(0);
  auto density = rows.tile(1);
  auto stretched_sum = rows.tile(2);
  clear(rows, density);
  if (traits.stretched) clear(rows, stretched_sum);

  const auto damp_layers = [&](int axis) {
    if (!traits.stretched && !rows.touches_layer(axis)) return;
    const AxisView& along = slab.axes[axis];
    rows.inverse(gradient, axis, Factor::none);
    if (axis == 1 && traits.axisymmetric) add_spreading(rows, gradient);
    if (traits.stretched) {
      rows.each([&](const auto& at) {
        gradient[at] = gradient[at] * at.along(axis, along.stretch);
        stretched_sum[at] = stretched_sum[at] + gradient[at];
      });
    }
    rows.each_in_layer(axis, [&](const auto& at) {
      const auto part = at.load_split(axis);
      const auto fall = weight(at) * gradient[at];
      const auto loss = physics::layer_loss(part, at.along(axis, along.density_damping), fall);
      density[at] = density[at] + loss;
      gradient[at] = physics::next_density(part, fall, loss);
      if (filtered) gradient[at] = gradient[at] + at.load(filtered) * amplitude;
    });
    rows.each_in_layer(axis, [&](const auto& at) { at.store_split(axis, gradient[at]); });
  };
  rows.each_axis(damp_layers);

  auto& compression = traits.stretched ? stretched_sum : gradient;
  if (!traits.stretched) rows.inverse_of_sum(compression);
  if (traits.axisymmetric) add_spreading(rows, gradient);
  rows.each([&](const auto& at) {
    density[at] =
        physics::next_density(at.load(slab.density), weight(at) * compression[at], density[at]);
    compression[at] = compression[at] * at.coefficient(Coefficient::ambient_density);
  });
  if (filtered) {
    rows.each([&](const auto& at) {
      density[at] = density[at] + at.load(filtered) * (parts * amplitude);
    });
  }
  store(rows, density, slab.density);
  if (driven && !filtered && inject_points(rows, source, source.mode, slab.density, parts)) {
    inject_into_layers(rows, source);
    load(rows, density, slab.density);
  }

  if (!forms_pressure) {
    rows.forward(compression, 0, Factor::none);
    rows.forward(density, 1, Factor::none);
    return;
  }
  rows.each([&](const auto& at) {
    auto sum = with_nonlinearity(traits, at, density[at]);
    if (traits.absorption == Absorption::stokes) {
      sum = sum + physics::stokes_term(at.coefficient(Coefficient::tau), compression[at]);
    }
    density[at] = physics::pressure_of(sum, at.coefficient(Coefficient::speed));
  });
  keep_loss(rows, job, compression);
  publish_pressure(rows, job, density);
}

/// With power-law absorption, once the compression and the density have been filtered.
template <typename Rows>
SONOTILE_INLINE void update_pressure(const Rows& rows, const RowJob& job) {
  rows.prefetch_spectrum(1);
  rows.prefetch(rows.slab.density);
  if (rows.traits.nonlinear) rows.prefetch(Coefficient::ambient_density);
  prefetch_for_pressure(rows, job);

  auto tile = rows.tile(0);
  auto filtered_density = rows.tile(1);
  rows.inverse(tile, 0, Factor::none);
  rows.inverse(filtered_density, 1, Factor::none);
  keep_loss(rows, job, tile);
  rows.each([&](const auto& at) {
    const auto speed = at.coefficient(Coefficient::speed);
    const auto absorbed =
        physics::power_law_term(at.coefficient(Coefficient::tau), speed, rows.slab.dispersion,
                                tile[at], filtered_density[at]);
    const auto density = with_nonlinearity(rows.traits, at, at.load(rows.slab.density));
    tile[at] = physics::pressure_of(density + absorbed, speed);
  });
  publish_pressure(rows, job, tile);
}

/// Sets the densities that go with an initial pressure.
template <typename Rows, typename Tile>
SONOTILE_INLINE void adopt_pressure(const Rows& rows, Tile& pressure) {
  const auto density = [&](const auto& at) {
    return physics::density_of(pressure[at], at.coefficient(Coefficient::speed));
  };
  const float share = 1.0F / static_cast<float>(rows.traits.dimensions);
  rows.each([&](const auto& at) { at.store(rows.slab.density, density(at)); });
  rows.each_axis([&](int axis) {
    rows.each_in_layer(axis, [&](const auto& at) { at.store_split(axis, density(at) * share); });
  });
}

template <typename Rows>
SONOTILE_INLINE void analyse(const Rows& rows, const RowJob& job) {
  auto tile = rows.tile(0);
  const float* field = rows.slab.density;
  if (job.subject == Subject::velocity) field = rows.slab.velocity[job.index];
  if (job.subject == Subject::source) {
    const SourceView& source = rows.slab.sources[job.index];
    clear(rows, tile);
    store(rows, tile, source.filtered);
    inject_points(rows, source, SourceMode::dirichlet, source.filtered, 1);
    field = source.filtered;
  }
  load(rows, tile, field);
  if (job.subject == Subject::adopted_pressure) {
    adopt_pressure(rows, tile);
    publish_pressure(rows, job, tile);
  } else {
    rows.forward(tile, job.field, job.factor);
  }
}

template <typename Rows>
SONOTILE_INLINE void synthesise(const Rows& rows, const RowJob& job) {
  auto tile = rows.tile(0);
  rows.inverse(tile, job.field, Factor::none);
  if (job.subject == Subject::source) {
    store(rows, tile, rows.slab.sources[job.index].filtered);
  } else {
    rows.each([&](const auto& at) { tile[at] = tile[at] * job.scale; });
    rows.keep(tile, scratch_field, KeptRows::sensors);
  }
}

}  // namespace sonotile::core::row_work

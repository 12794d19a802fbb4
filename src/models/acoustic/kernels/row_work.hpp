#pragma once

#include "models/acoustic/kernels/equations.hpp"
#include "models/acoustic/kernels/view.hpp"

// The work on rows, written once for both back ends. engine/work.hpp says what `Rows` provides.

namespace sonotile::core::acoustic::row_work {

/// A constant, which spares NVRTC the code that never runs. A first run waits for it.
template <typename Rows>
constexpr bool may_have(bool Features::* feature) {
  if constexpr (Rows::fixed_traits) {
    return Rows::traits.*feature;
  } else {
    return true;
  }
}

/// Likewise. But NVRTC 13 spills more without this dead code, where registers are short.
template <typename Rows>
constexpr bool may_lack_power_law() {
  if constexpr (Rows::fixed_traits) {
    return Rows::traits.absorption != Absorption::power_law || !Rows::has_spare_registers();
  } else {
    return true;
  }
}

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
  return rows.each_point_of(source.points, [&](int row, int x, Index entry) {
    const Index point = Index{row} * rows.traits.points[0] + rows.traits.order.place(x);
    field[point] = injected(mode, field[point], weight * signal_at(source, rows.frame, entry));
  });
}

/// In an axisymmetric run, the radial velocity over the radius is a part of the divergence.
template <typename Rows, typename Tile>
SONOTILE_INLINE void publish_spreading(const Rows& rows, Tile& velocity) {
  if constexpr (may_have<Rows>(&Features::axisymmetric)) {
    const float* inverse_radii = rows.slab.axes[1].inverse_radii;
    auto spreading = rows.tile(1);
    rows.each([&](const auto& at) { spreading[at] = velocity[at] * at.along(1, inverse_radii); });
    rows.forward(spreading, spreading_field, Factor::none);
  }
}

template <typename Rows, typename Tile>
SONOTILE_INLINE void add_spreading(const Rows& rows, Tile& gradient) {
  if constexpr (may_have<Rows>(&Features::axisymmetric)) {
    auto spreading = rows.tile(2);
    rows.inverse(spreading, spreading_field, Factor::none);
    rows.each([&](const auto& at) { gradient[at] = gradient[at] + spreading[at]; });
  }
}

/// The derivatives along x that the velocity stage applies to a work field on its way in and out.
constexpr Factor gradient_factor(int field) { return field == 0 ? Factor::gradient : Factor::none; }
constexpr Factor divergence_factor(int field) {
  return field == 0 ? Factor::divergence : Factor::none;
}

/// dt over the staggered ambient density.
template <typename Rows, typename At>
SONOTILE_INLINE auto velocity_step(const Rows& rows, const At& at, int axis) {
  if (!rows.traits.derives_steps) return at.coefficient(Coefficient::velocity_step_x, axis);
  const View& slab = rows.slab;
  const float* ambient = slab.maps[ordinal(Coefficient::ambient_density)].values;
  return at.quotient(slab.dt, at.mean_with_next(axis, ambient, slab.faces[axis]));
}

template <typename Rows>
SONOTILE_INLINE void prefetch_for_velocity(const Rows& rows, int axis) {
  rows.prefetch(rows.slab.velocity[axis]);
  if (rows.traits.derives_steps) {
    rows.prefetch_for_means(axis, rows.slab.maps[ordinal(Coefficient::ambient_density)].values,
                            rows.slab.faces[axis]);
  } else {
    rows.prefetch_map(Coefficient::velocity_step_x, axis);
  }
}

template <typename Rows>
SONOTILE_INLINE void update_velocity(const Rows& rows, const RowJob& job, int axis) {
  const Traits& traits = rows.traits;
  const AxisView& along = rows.slab.axes[axis];
  float* velocity = rows.slab.velocity[axis];
  const SourceView& source = rows.slab.sources[axis];
  const bool driven = traits.velocity_sources && job.driving[axis];
  const float* filtered = driven ? source.filtered : nullptr;

  auto tile = rows.tile(0);
  rows.inverse(tile, axis, gradient_factor(axis));
  const float* damping = job.damped ? along.velocity_damping : along.no_damping;
  rows.each([&](const auto& at) {
    auto step = velocity_step(rows, at, axis);
    if (traits.stretched) step = step * at.along(axis, along.staggered_stretch);
    tile[at] = next_velocity(at.load(velocity), at.along(axis, damping), step, tile[at]);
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
  rows.forward(tile, axis, divergence_factor(axis));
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
  if (job.kept_pressure == KeptRows::sensors) rows.prefetch_sensor_rows();
  rows.prefetch_map(Coefficient::speed);
  if (rows.traits.absorption != Absorption::none) rows.prefetch_map(Coefficient::tau);
  if (rows.traits.nonlinear) rows.prefetch_map(Coefficient::b_on_a);
  if (rows.traits.pressure_extremes && job.sampled) {
    constexpr int pressure = ordinal(Quantity::pressure);
    if (rows.slab.max_all[pressure]) rows.prefetch(rows.slab.max_all[pressure]);
    if (rows.slab.min_all[pressure]) rows.prefetch(rows.slab.min_all[pressure]);
  }
}

template <typename At, typename T>
SONOTILE_INLINE T with_nonlinearity(const Traits& traits, const At& at, T density) {
  if (!traits.nonlinear) return density;
  return density + nonlinear_term(at.coefficient(Coefficient::b_on_a), density,
                                  at.coefficient(Coefficient::ambient_density));
}

/// Keeps the part of the pressure that absorption adds, for the heating. With a power law,
/// `compression` has been filtered. Tile 2 is spoiled.
template <typename Rows, typename Tile>
SONOTILE_INLINE void keep_loss(const Rows& rows, const RowJob& job, Tile& compression) {
  if (!rows.traits.keeps_loss || job.kept_pressure == KeptRows::none) return;
  auto loss = rows.tile(2);
  rows.each([&](const auto& at) {
    const auto term = stokes_term(at.coefficient(Coefficient::tau), compression[at]);
    loss[at] = pressure_of(term, at.coefficient(Coefficient::speed));
  });
  rows.keep(loss, loss_field, KeptRows::sensors);
}

/// A pressure source gives its whole value to each axis's part of the density.
template <typename Rows>
SONOTILE_INLINE void inject_into_layers(const Rows& rows, const SourceView& source) {
  const Traits& traits = rows.traits;
  rows.each_point_of(source.points, [&](int row, int x, Index entry) {
    const auto inject = [&](float* part) {
      *part = injected(source.mode, *part, signal_at(source, rows.frame, entry));
    };
    float* const* split = rows.slab.split_density;
    if (traits.row_ends.contains(x)) {
      inject(split[0] + Index{row} * traits.row_ends.stored + traits.row_ends.slot(x));
    }
    for (int axis = 1; axis < traits.dimensions; ++axis) {
      const Index layer_row = rows.slab.layer_rows[axis][row];
      if (layer_row >= 0) inject(split[axis] + layer_row * traits.points[0] + x);
    }
  });
}

/// Without power-law absorption. The density's tile becomes the pressure's.
template <typename Rows, typename Tile>
SONOTILE_INLINE void form_pressure(const Rows& rows, const RowJob& job, Tile& compression,
                                   Tile& density) {
  rows.each([&](const auto& at) {
    auto sum = with_nonlinearity(rows.traits, at, density[at]);
    if (rows.traits.absorption == Absorption::stokes) {
      sum = sum + stokes_term(at.coefficient(Coefficient::tau), compression[at]);
    }
    density[at] = pressure_of(sum, at.coefficient(Coefficient::speed));
  });
  keep_loss(rows, job, compression);
  publish_pressure(rows, job, density);
}

template <typename Rows>
SONOTILE_INLINE bool drives_pressure(const Rows& rows, const RowJob& job) {
  return rows.traits.pressure_source && job.driving[ordinal(SourceKind::pressure)];
}

template <typename Rows>
SONOTILE_INLINE void prefetch_for_density(const Rows& rows, const RowJob& job) {
  const float* filtered = rows.slab.sources[ordinal(SourceKind::pressure)].filtered;
  rows.prefetch_layers(rows.slab.split_density);
  for (int axis = 1; axis < rows.traits.dimensions; ++axis) rows.prefetch_spectrum(axis);
  rows.prefetch(rows.slab.density);
  rows.prefetch_map(Coefficient::ambient_density);
  if (drives_pressure(rows, job) && filtered) rows.prefetch(filtered);
  if (rows.traits.absorption != Absorption::power_law) prefetch_for_pressure(rows, job);
}

/// Calls f(axis) with each velocity gradient that is needed alone in the tile. It then leaves their
/// sum there, unless the grid is stretched.
template <typename Rows, typename Tile, typename F>
SONOTILE_INLINE void visit_gradients(const Rows& rows, Tile& tile, const F& f) {
  const auto wanted = [&](auto axis) {
    return rows.traits.stretched || rows.touches_layer(axis, rows.slab.split_density[axis]);
  };
  if constexpr (!may_have<Rows>(&Features::stretched) &&
                requires { rows.inverse_each_and_sum(tile, wanted, f); }) {
    rows.inverse_each_and_sum(tile, wanted, f);
  } else {
    rows.each_axis([&](auto axis) {
      if (!wanted(axis)) return;
      rows.inverse(tile, axis, Factor::none);
      f(axis);
    });
    if (!rows.traits.stretched) rows.inverse_of_sum(tile);
  }
}

template <typename Rows>
SONOTILE_INLINE void update_density(const Rows& rows, const RowJob& job) {
  const Traits& traits = rows.traits;
  const View& slab = rows.slab;
  const SourceView& source = slab.sources[ordinal(SourceKind::pressure)];
  const bool driven = drives_pressure(rows, job);
  const float* filtered = driven ? source.filtered : nullptr;
  const float amplitude = filtered ? filtered_amplitude(source, rows.frame) : 0.0F;
  [[maybe_unused]] const auto parts = static_cast<float>(traits.dimensions);

  const auto weight = [&](const auto& at) {
    return compression_weight(traits.nonlinear, at.coefficient(Coefficient::ambient_density),
                              at.load(slab.density), slab.dt);
  };

  // First what the layers take from the density, for which one axis's gradient is needed.
  auto gradient = rows.tile(0);
  auto density = rows.tile(1);
  auto stretched_sum = rows.tile(2);
  clear(rows, density);
  if (traits.stretched) clear(rows, stretched_sum);

  const auto damp_layers = [&](auto axis) {
    const AxisView& along = slab.axes[axis];
    if (axis == 1 && traits.axisymmetric) add_spreading(rows, gradient);
    if constexpr (may_have<Rows>(&Features::stretched)) {
      if (traits.stretched) {
        rows.each([&](const auto& at) {
          gradient[at] = gradient[at] * at.along(axis, along.stretch);
          stretched_sum[at] = stretched_sum[at] + gradient[at];
        });
      }
    }
    rows.each_in_layer(axis, slab.split_density[axis], [&](const auto& at) {
      const auto part = at.load_layer();
      const auto fall = weight(at) * gradient[at];
      const auto loss = layer_loss(part, at.along(axis, along.density_damping), fall);
      density[at] = density[at] + loss;
      gradient[at] = next_density(part, fall, loss);
      if (filtered) gradient[at] = gradient[at] + at.load(filtered) * amplitude;
    });
    rows.each_in_layer(axis, slab.split_density[axis],
                       [&](const auto& at) { at.store_layer(gradient[at]); });
  };
  visit_gradients(rows, gradient, damp_layers);

  auto& compression = traits.stretched ? stretched_sum : gradient;
  if (traits.axisymmetric) add_spreading(rows, gradient);
  rows.each([&](const auto& at) {
    density[at] = next_density(at.load(slab.density), weight(at) * compression[at], density[at]);
    compression[at] = compression[at] * at.coefficient(Coefficient::ambient_density);
  });
  if constexpr (may_have<Rows>(&Features::pressure_source)) {
    if (filtered) {
      rows.each([&](const auto& at) {
        density[at] = density[at] + at.load(filtered) * (parts * amplitude);
      });
    }
  }
  store(rows, density, slab.density);
  if constexpr (may_have<Rows>(&Features::pressure_source)) {
    if (driven && !filtered && inject_points(rows, source, source.mode, slab.density, parts)) {
      inject_into_layers(rows, source);
      load(rows, density, slab.density);
    }
  }

  if (traits.absorption == Absorption::power_law) {
    rows.forward_both(compression, density);
  } else if constexpr (may_lack_power_law<Rows>()) {
    form_pressure(rows, job, compression, density);
  }
}

/// With power-law absorption, once the compression and the density have been filtered.
template <typename Rows>
SONOTILE_INLINE void update_pressure(const Rows& rows, const RowJob& job) {
  auto tile = rows.tile(0);
  auto filtered_density = rows.tile(1);
  rows.inverse(tile, 0, Factor::none);
  rows.inverse(filtered_density, 1, Factor::none);
  keep_loss(rows, job, tile);
  rows.each([&](const auto& at) {
    const auto speed = at.coefficient(Coefficient::speed);
    const auto absorbed = power_law_term(at.coefficient(Coefficient::tau), speed,
                                         rows.slab.dispersion, tile[at], filtered_density[at]);
    const auto density = with_nonlinearity(rows.traits, at, at.load(rows.slab.density));
    tile[at] = pressure_of(density + absorbed, speed);
  });
  publish_pressure(rows, job, tile);
}

/// Sets the densities that go with an initial pressure.
template <typename Rows, typename Tile>
SONOTILE_INLINE void adopt_pressure(const Rows& rows, Tile& pressure) {
  const auto density = [&](const auto& at) {
    return density_of(pressure[at], at.coefficient(Coefficient::speed));
  };
  const float share = 1.0F / static_cast<float>(rows.traits.dimensions);
  rows.each([&](const auto& at) { at.store(rows.slab.density, density(at)); });
  rows.each_axis([&](int axis) {
    rows.each_in_layer(axis, rows.slab.split_density[axis],
                       [&](const auto& at) { at.store_layer(density(at) * share); });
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

}  // namespace sonotile::core::acoustic::row_work

namespace sonotile::core::acoustic {

struct UpdateVelocity : Work<RowWork, RowJob> {
  static constexpr bool by_axis = true;
  static constexpr bool branches = true;
  static constexpr bool stays_on_chip = true;
  static constexpr Factor inverse_factor(int field) { return row_work::gradient_factor(field); }
  static constexpr Factor forward_factor(int field) { return row_work::divergence_factor(field); }

  template <typename Rows>
  static SONOTILE_INLINE void prefetch(const Rows& rows, const RowJob& /*job*/, int axis) {
    row_work::prefetch_for_velocity(rows, axis);
  }
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const RowJob& job, int axis) {
    row_work::update_velocity(rows, job, axis);
  }
};

/// Also forms the pressure, unless power-law absorption has to come first.
struct UpdateDensity : Work<RowWork, RowJob> {
  static constexpr bool stays_on_chip = true;

  template <typename Rows>
  static SONOTILE_INLINE void prefetch(const Rows& rows, const RowJob& job, int /*axis*/) {
    row_work::prefetch_for_density(rows, job);
  }
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const RowJob& job, int /*axis*/) {
    row_work::update_density(rows, job);
  }
};

struct UpdatePressure : Work<RowWork, RowJob> {
  static constexpr bool stays_on_chip = true;

  template <typename Rows>
  static SONOTILE_INLINE void prefetch(const Rows& rows, const RowJob& job, int /*axis*/) {
    rows.prefetch_spectrum(1);
    rows.prefetch(rows.slab.density);
    if (rows.traits.nonlinear) rows.prefetch_map(Coefficient::ambient_density);
    row_work::prefetch_for_pressure(rows, job);
  }
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const RowJob& job, int /*axis*/) {
    row_work::update_pressure(rows, job);
  }
};

/// From real rows to a spectrum.
struct Analyse : Work<RowWork, RowJob> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const RowJob& job, int /*axis*/) {
    row_work::analyse(rows, job);
  }
};

/// From a spectrum to real rows.
struct Synthesise : Work<RowWork, RowJob> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const RowJob& job, int /*axis*/) {
    row_work::synthesise(rows, job);
  }
};

}  // namespace sonotile::core::acoustic

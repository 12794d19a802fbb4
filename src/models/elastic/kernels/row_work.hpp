#pragma once

#include "models/elastic/kernels/equations.hpp"
#include "models/elastic/kernels/view.hpp"

// The updates of a step. Each finds its derivatives along y and z in Scratch::derivatives, and
// takes those along x itself, in tiles 0 and 1. Tile 2 holds the new values until they are stored.

namespace sonotile::core::elastic::row_work {

/// The axis whose derivatives are in tiles.
struct AlongX {
  // NOLINTNEXTLINE(misc-explicit-constructor): it stands in for the number of an axis.
  constexpr operator int() const { return 0; }
};

template <typename Rows, typename Tile>
SONOTILE_INLINE void convolve(const Rows& rows, Tile& tile, int field, Factor factor) {
  rows.each([&](const auto& at) { tile[at] = at.load_real(field); });
  rows.convolve(tile, rows.slab.factors[0][factor]);
}

/// Loads and stores are separate loops, so that a GPU thread's loads overlap.
template <typename Rows, typename Tile>
SONOTILE_INLINE void store(const Rows& rows, Tile& tile, int field) {
  rows.each([&](const auto& at) { at.store_real(field, tile[at]); });
}

template <typename Rows, typename At>
SONOTILE_INLINE auto coefficient(const Rows& rows, const At& at, Coefficient which, int place = 0) {
  const SegmentedMap& map = rows.slab.maps[ordinal(which)][place];
  return at.mapped(map, rows.traits.maps[ordinal(which)], map.segments);
}

template <typename Rows>
SONOTILE_INLINE void prefetch_map(const Rows& rows, Coefficient which, int place = 0) {
  const SegmentedMap& map = rows.slab.maps[ordinal(which)][place];
  rows.prefetch_mapped(map, rows.traits.maps[ordinal(which)], map.segments);
}

/// `count` is 2 if the gains' derivatives are wanted too.
template <typename Rows>
SONOTILE_INLINE void prefetch_derivatives(const Rows& rows, int count) {
  for (int axis = 1; axis < rows.traits.dimensions; ++axis) {
    for (int i = 0; i < count; ++i) rows.prefetch_real(rows.slab.scratch.derivatives[axis][i]);
  }
}

/// The derivatives that an update needs, along any axis.
template <typename Rows, typename Tile>
class Derivatives {
 public:
  SONOTILE_INLINE Derivatives(const Rows& rows, Tile& first, Tile& second)
      : rows_(rows), first_(first), second_(second) {}

  /// Takes those of a velocity and of its gain along x.
  SONOTILE_INLINE void take_velocity(int axis, Factor factor) {
    convolve(rows_, first_, rows_.slab.component(velocity_along(axis)).field, factor);
    if (rows_.traits.viscous) convolve(rows_, second_, rows_.slab.scratch.gains[axis], factor);
  }

  template <typename At>
  SONOTILE_INLINE auto of(const At& at, AlongX /*axis*/, int which = 0) {
    return which == 0 ? first_[at] : second_[at];
  }
  template <typename At>
  SONOTILE_INLINE auto of(const At& at, int axis, int which = 0) {
    return at.load_real(rows_.slab.scratch.derivatives[axis][which]);
  }

  /// What the derivatives along one axis add to a stress.
  template <typename At, typename Axis, typename T>
  SONOTILE_INLINE T stress_gain(const At& at, Axis axis, T modulus, T viscosity) {
    if (!rows_.traits.viscous) return elastic::stress_gain(modulus, rows_.slab.dt, of(at, axis));
    return elastic::stress_gain(modulus, viscosity, rows_.slab.dt, of(at, axis), of(at, axis, 1));
  }

 private:
  const Rows& rows_;
  Tile& first_;
  Tile& second_;
};

template <typename Rows, typename At>
SONOTILE_INLINE auto damping_of(const Rows& rows, const At& at, const Component& component) {
  const auto in_plane = at.along(0, component.damping[0]) * at.along(1, component.damping[1]);
  return rows.traits.dimensions == 3 ? in_plane * at.along(2, component.damping[2]) : in_plane;
}

/// Calls f(axis) for those of `axes` that the grid has.
template <typename Rows, typename F, typename... Axes>
SONOTILE_INLINE void each_of(const Rows& rows, const F& f, Axes... axes) {
  ((rows.traits.dimensions == 3 || axes < 2 ? f(axes) : void()), ...);
}

template <typename Rows, typename At, typename Gain, typename... Axes>
SONOTILE_INLINE auto total_gain(const Rows& rows, const At& at, const Gain& gain, Axes... axes) {
  auto sum = at.zero();
  each_of(rows, [&](auto axis) { sum = sum + gain(axis); }, axes...);
  return sum;
}

/// Advances a component's parts in their own layers, and corrects its sum, which has been advanced
/// already. gains_at(at)(axis) is what the step adds to the part of one of `axes`.
template <typename Rows, typename Gains, typename... Axes>
SONOTILE_INLINE void update_layers(const Rows& rows, const Component& component,
                                   const Gains& gains_at, Axes... axes) {
  const auto damp_part = [&](auto axis) {
    if (!rows.touches_layer(axis, component.parts[axis])) return;
    rows.each_in_layer(axis, component.parts[axis], [&](const auto& at) {
      const auto part = at.load_layer();
      const auto damping = damping_of(rows, at, component);
      const auto gain = gains_at(at)(axis);
      const auto change = layer_change(part, damping, at.along(axis, component.excess[axis]), gain);
      at.store_real(component.field, at.load_real(component.field) + change);
      at.store_layer(damped(part, damping, gain) + change);
    });
  };
  each_of(rows, damp_part, axes...);
}

/// Advances a component's sum, and then its layers.
template <typename Rows, typename Gains, typename... Axes>
SONOTILE_INLINE void update(const Rows& rows, const Component& component, const Gains& gains_at,
                            Axes... axes) {
  auto next = rows.tile(2);
  rows.each([&](const auto& at) {
    next[at] = damped(at.load_real(component.field), damping_of(rows, at, component),
                      total_gain(rows, at, gains_at(at), axes...));
  });
  store(rows, next, component.field);
  update_layers(rows, component, gains_at, axes...);
}

/// The shear stress of two axes.
template <typename Rows, typename Tile, typename First>
SONOTILE_INLINE void update_shear(const Rows& rows, Derivatives<Rows, Tile>& derivatives, First a,
                                  int b) {
  const int pair = pair_of(a, b);
  const auto gains_at = [&](const auto& at) {
    const auto mu = coefficient(rows, at, Coefficient::edge_mu, pair);
    const auto eta = coefficient(rows, at, Coefficient::edge_eta, pair);
    return [&, mu, eta](auto axis) { return derivatives.stress_gain(at, axis, mu, eta); };
  };
  update(rows, rows.slab.component(stress_of(a, b)), gains_at, a, b);
}

}  // namespace sonotile::core::elastic::row_work

namespace sonotile::core::elastic {

struct VelocityJob {
  int axis = 0;
  /// Whether the derivative along x is stored, for a source that holds a part.
  bool keeps_derivative = false;
};

/// A stress is differentiated forwards along an axis on which it lies at the points.
constexpr Factor factor_for_stress(int a, int b) {
  return a == b ? Factor::gradient : Factor::divergence;
}

struct UpdateVelocity : Work<RowWork, VelocityJob, RowView> {
  template <typename Rows>
  static SONOTILE_INLINE void prefetch(const Rows& rows, const VelocityJob& job, int /*axis*/) {
    const Component& velocity = rows.slab.component(velocity_along(job.axis));
    rows.prefetch_real(velocity.field);
    rows.prefetch_layers(velocity.parts);
    row_work::prefetch_derivatives(rows, 1);
    row_work::prefetch_map(rows, Coefficient::density, job.axis);
  }

  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const VelocityJob& job, int /*axis*/) {
    using namespace row_work;
    const RowView& slab = rows.slab;
    auto first = rows.tile(0);
    auto second = rows.tile(1);
    Derivatives derivatives(rows, first, second);
    convolve(rows, first, slab.component(stress_of(job.axis, 0)).field,
             factor_for_stress(job.axis, 0));
    const auto gains_at = [&](const auto& at) {
      const auto step = at.quotient(slab.dt, coefficient(rows, at, Coefficient::density, job.axis));
      return [&, step](auto axis) { return step * derivatives.of(at, axis); };
    };
    if (rows.traits.viscous) {
      rows.each(
          [&](const auto& at) { second[at] = total_gain(rows, at, gains_at(at), AlongX{}, 1, 2); });
    }
    update(rows, slab.component(velocity_along(job.axis)), gains_at, AlongX{}, 1, 2);
    if (rows.traits.viscous) store(rows, second, slab.scratch.gains[job.axis]);
    if (job.keeps_derivative) store(rows, first, slab.scratch.derivatives[0][0]);
  }
};

/// The normal stresses, from each velocity's derivative along its own axis.
struct UpdateNormal : Work<RowWork, int, RowView> {
  template <typename Rows>
  static SONOTILE_INLINE void prefetch(const Rows& rows, int /*job*/, int /*axis*/) {
    if (rows.traits.viscous) rows.prefetch_real(rows.slab.scratch.gains[0]);
    row_work::prefetch_derivatives(rows, rows.traits.viscous ? 2 : 1);
    for (int a = 0; a < rows.traits.dimensions; ++a) {
      rows.prefetch_real(rows.slab.component(stress_of(a, a)).field);
      rows.prefetch_layers(rows.slab.component(stress_of(a, a)).parts);
    }
    row_work::prefetch_map(rows, Coefficient::lambda);
    row_work::prefetch_map(rows, Coefficient::mu);
    row_work::prefetch_map(rows, Coefficient::chi);
    row_work::prefetch_map(rows, Coefficient::eta);
  }

  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, int /*job*/, int /*axis*/) {
    using namespace row_work;
    auto first = rows.tile(0);
    auto second = rows.tile(1);
    Derivatives derivatives(rows, first, second);
    derivatives.take_velocity(0, Factor::divergence);
    // Each axis's strain adds to all three stresses through lambda, and to its own through mu.
    const auto gains_through = [&](const auto& at, Coefficient modulus, Coefficient viscosity,
                                   float times) {
      return [&, first_value = coefficient(rows, at, modulus) * times,
              second_value = coefficient(rows, at, viscosity) * times](auto axis) {
        return derivatives.stress_gain(at, axis, first_value, second_value);
      };
    };
    const auto shared_gains = [&](const auto& at) {
      return gains_through(at, Coefficient::lambda, Coefficient::chi, 1);
    };
    // In a fluid the three must round alike, whichever products a compiler fuses. It would keep
    // their difference as a shear stress, and gain speed from that in every step. So the others
    // advance as differences from the first, and the layers take one path for all three.
    rows.each([&](const auto& at) {
      const auto damping = damping_of(rows, at, rows.slab.component(Quantity::stress_xx));
      const auto shared = total_gain(rows, at, shared_gains(at), AlongX{}, 1, 2);
      const auto own = gains_through(at, Coefficient::mu, Coefficient::eta, 2);
      const auto field_of = [&](int a) { return rows.slab.component(stress_of(a, a)).field; };
      const auto xx = at.load_real(field_of(0));
      const auto own_xx = own(AlongX{});
      decltype(at.zero()) next[3] = {damped(xx, damping, shared + own_xx)};
      const auto from_xx = [&](int a) {
        next[a] = next[0] + damped(at.load_real(field_of(a)) - xx, damping, own(a) - own_xx);
      };
      each_of(rows, from_xx, 1, 2);
      each_of(rows, [&](int a) { at.store_real(field_of(a), next[a]); }, 0, 1, 2);
    });
    SONOTILE_ROLLED
    for (int a = 0; a < rows.traits.dimensions; ++a) {
      const auto gains_at = [&](const auto& at) {
        return [&](auto axis) {
          return shared_gains(at)(axis) +
                 gains_through(at, Coefficient::mu, Coefficient::eta, axis == a ? 2 : 0)(axis);
        };
      };
      update_layers(rows, rows.slab.component(stress_of(a, a)), gains_at, AlongX{}, 1, 2);
    }
  }
};

/// The shear stress of x and the axis that is its job.
struct UpdateShearWithX : Work<RowWork, int, RowView> {
  template <typename Rows>
  static SONOTILE_INLINE void prefetch(const Rows& rows, int b, int /*axis*/) {
    const RowView& slab = rows.slab;
    rows.prefetch_real(slab.component(stress_of(0, b)).field);
    rows.prefetch_real(slab.scratch.derivatives[b][0]);
    row_work::prefetch_map(rows, Coefficient::edge_mu, pair_of(0, b));
    if (!rows.traits.viscous) return;
    rows.prefetch_real(slab.scratch.gains[b]);
    rows.prefetch_real(slab.scratch.derivatives[b][1]);
    row_work::prefetch_map(rows, Coefficient::edge_eta, pair_of(0, b));
  }

  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, int b, int /*axis*/) {
    auto first = rows.tile(0);
    auto second = rows.tile(1);
    row_work::Derivatives derivatives(rows, first, second);
    derivatives.take_velocity(b, Factor::gradient);
    row_work::update_shear(rows, derivatives, row_work::AlongX{}, b);
  }
};

/// The shear stress of y and z, which needs no transform along x.
struct UpdateShearAcrossX : Work<RowWork, int, RowView> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, int /*job*/, int /*axis*/) {
    auto first = rows.tile(0);
    auto second = rows.tile(1);
    row_work::Derivatives derivatives(rows, first, second);
    row_work::update_shear(rows, derivatives, 1, 2);
  }
};

}  // namespace sonotile::core::elastic

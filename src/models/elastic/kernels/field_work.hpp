#pragma once

#include "models/elastic/kernels/row_work.hpp"

// Work on whole fields that is no part of the update.

namespace sonotile::core::elastic {

/// The pressure, a velocity or a stress.
template <typename Rows, typename Tile>
SONOTILE_INLINE void load_quantity(const Rows& rows, Tile& tile, Quantity quantity) {
  const RowView& slab = rows.slab;
  if (quantity != Quantity::pressure) {
    rows.each([&](const auto& at) { tile[at] = at.load_real(slab.component(quantity).field); });
    return;
  }
  rows.each([&](const auto& at) {
    auto trace = at.zero();
    for (int a = 0; a < rows.traits.dimensions; ++a)
      trace = trace + at.load_real(slab.component(stress_of(a, a)).field);
    tile[at] = pressure_of(trace, rows.traits.dimensions);
  });
}

struct TrackExtremes : Work<RowWork, Quantity> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, Quantity quantity, int /*axis*/) {
    auto tile = rows.tile(0);
    auto old = rows.tile(1);
    load_quantity(rows, tile, quantity);
    const auto track = [&](float* extremes, const auto& choose) {
      if (extremes == nullptr) return;
      rows.each([&](const auto& at) { old[at] = at.load(extremes); });
      rows.each([&](const auto& at) { at.store_changes(extremes, old[at], choose(at)); });
    };
    track(rows.slab.max_all[ordinal(quantity)],
          [&](const auto& at) { return at.larger(old[at], tile[at]); });
    track(rows.slab.min_all[ordinal(quantity)],
          [&](const auto& at) { return at.smaller(old[at], tile[at]); });
  }
};

/// Puts a quantity in the result field's memory, with no gaps between its rows.
struct PackResult : Work<RowWork, Quantity, RowView> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, Quantity quantity, int /*axis*/) {
    auto* const packed = reinterpret_cast<float*>(rows.slab.work[Scratch::result_field]);
    auto tile = rows.tile(0);
    load_quantity(rows, tile, quantity);
    rows.each([&](const auto& at) { at.store(packed, tile[at]); });
  }
};

/// Leaves the velocity along x, at the points, in the result field. A job that is false does
/// nothing: it is for a plane stage that has work only on its columns.
struct UnstaggerRows : Work<RowWork, bool, RowView> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, bool acts, int /*axis*/) {
    if (!acts) return;
    auto tile = rows.tile(0);
    row_work::convolve(rows, tile, rows.slab.component(Quantity::velocity_x).field,
                       Factor::unstagger);
    row_work::store(rows, tile, Scratch::result_field);
  }
};

/// Raises the pressure by its job's multiple of the initial one.
struct AddPressure : Work<RowWork, float> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, float share, int /*axis*/) {
    const int dimensions = rows.traits.dimensions;
    const auto change = [&](const auto& at) {
      return at.load(rows.slab.initial_pressure) * -share;
    };
    SONOTILE_ROLLED
    for (int a = 0; a < dimensions; ++a) {
      const Component& stress = rows.slab.component(stress_of(a, a));
      rows.each([&](const auto& at) {
        at.store_real(stress.field, at.load_real(stress.field) + change(at));
      });
      rows.each_axis([&](int axis) {
        rows.each_in_layer(axis, stress.parts[axis], [&](const auto& at) {
          at.store_layer(at.load_layer() + change(at) * (1.0F / static_cast<float>(dimensions)));
        });
      });
    }
  }
};

}  // namespace sonotile::core::elastic

#pragma once

#include "models/steady/kernels/view.hpp"

namespace sonotile::core::steady {

/// An AxisJob along x. It cannot store the buoyancy.
struct AlongRows : Work<RowWork, AxisJob> {
  /// Leaves the result in the tile.
  template <typename Rows, typename Tile>
  static SONOTILE_INLINE void apply(const Rows& rows, const AxisJob& job, Tile& tile) {
    const AxisView& along = rows.slab.axes[0];
    const auto convolve = [&](int derivative, Operator applied) {
      rows.convolve(tile, along.operators[ordinal(applied)]);
      if (!job.damped) return;
      rows.each_in_layer(0, rows.slab.row_memory[derivative], [&](const auto& at) {
        auto memory = at.load_layer();
        tile[at] = stretched(tile[at], memory, at.along(0, along.gain[derivative]));
        at.store_layer(memory);
      });
    };
    rows.each([&](const auto& at) { tile[at] = at.load_real(job.from); });
    convolve(0, job.first);
    if (job.buoyancy == AxisJob::Buoyancy::applied) {
      rows.each(
          [&](const auto& at) { tile[at] = tile[at] * at.coefficient(Coefficient::buoyancy); });
    }
    convolve(1, job.second);
    if (job.adds) rows.each([&](const auto& at) { tile[at] = tile[at] + at.load_real(job.to); });
  }

  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const AxisJob& job, int /*axis*/) {
    auto tile = rows.tile(0);
    apply(rows, job, tile);
    rows.each([&](const auto& at) { at.store_real(job.to, tile[at]); });
  }
};

struct StepJob {
  /// The work field of the latest pressure. The other one is replaced by the next.
  int now = 0;
  /// A phasor of force acts as the real part of its product with this.
  Bin force_turn{};
};

/// Adds the term along x to the others, and makes a step but for the filtered share of the
/// residual. That goes into the term field, filtered along x.
struct Advance : Work<RowWork, StepJob> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const StepJob& job, int /*axis*/) {
    const View& slab = rows.slab;
    const int before = 1 - job.now;
    rows.prefetch_real(before);
    rows.prefetch_spectrum(term_field);
    SONOTILE_UNROLL
    for (int map = 0; map < coefficient_count; ++map)
      rows.prefetch_map(static_cast<Coefficient>(map));

    auto tile = rows.tile(0);
    AlongRows::apply(rows, {.from = job.now, .adds = true, .damped = true}, tile);
    if (rows.traits.spread_force) {
      rows.each([&](const auto& at) {
        tile[at] = tile[at] + at.load(slab.force[0]) * job.force_turn.re -
                   at.load(slab.force[1]) * job.force_turn.im;
      });
    }
    auto next = rows.tile(1);
    rows.each([&](const auto& at) {
      const auto now = at.load_real(job.now);
      const auto old = at.load_real(before);
      const auto mobility = at.coefficient(Coefficient::mobility);
      tile[at] = mobility * residual(now, old, tile[at], at.coefficient(Coefficient::stiffness),
                                     at.coefficient(Coefficient::friction), slab.pace);
      next[at] = free_oscillation(now, old, slab.pace) + mobility * tile[at] * slab.pace.direct;
    });
    rows.each([&](const auto& at) { at.store_real(before, next[at]); });
    rows.blend(tile, slab.pace.side);
    rows.each([&](const auto& at) { at.store_real(term_field, tile[at]); });
  }
};

/// Filters the term field along y too, if the pencils have not, and adds it to the pressure in the
/// work field that is its job.
struct CompleteStep : Work<RowWork, int> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, int field, int /*axis*/) {
    const Pace& pace = rows.slab.pace;
    auto tile = rows.tile(0);
    rows.each([&](const auto& at) {
      auto term = at.load_real(term_field);
      if (rows.traits.dimensions == 3)
        term = term * (1 - 2 * pace.side) + at.load_real_beside(term_field) * pace.side;
      tile[at] =
          at.load_real(field) + at.coefficient(Coefficient::mobility) * term * (1 - pace.direct);
    });
    rows.each([&](const auto& at) { at.store_real(field, tile[at]); });
  }
};

}  // namespace sonotile::core::steady

#pragma once

#include "models/heat/kernels/view.hpp"

namespace sonotile::core::heat {

/// Multiplies one component of the gradient by the conductivity. Along x it also takes both
/// derivatives.
struct FormFlux : Work<RowWork, int> {
  static constexpr bool by_axis = true;
  static constexpr bool branches = true;
  static constexpr bool stays_on_chip = true;
  static constexpr Factor inverse_factor(int field) {
    return field == 0 ? Factor::gradient : Factor::none;
  }
  static constexpr Factor forward_factor(int field) {
    return field == 0 ? Factor::divergence : Factor::none;
  }

  template <typename Rows>
  static SONOTILE_INLINE void prefetch(const Rows& rows, int /*job*/, int axis) {
    rows.prefetch_map(Coefficient::conductivity, axis);
  }
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, int /*job*/, int axis) {
    auto tile = rows.tile(0);
    rows.inverse(tile, axis, inverse_factor(axis));
    rows.each([&](const auto& at) {
      tile[at] = tile[at] * at.coefficient(Coefficient::conductivity, axis);
    });
    (void)rows.forward(tile, axis, forward_factor(axis));
  }
};

/// A filtered map, or one value where it has no array, and what multiplies it.
struct Forcing {
  Array map = Array::none;
  float uniform = 0;
  float weight = 0;
};

struct UpdateJob {
  /// Whether the change that the first work field holds is still to be multiplied by the warming.
  bool needs_warming = false;
  /// The work field of the corrected temperature, if the first leaves out perfusion.
  int perfusion_field = no_field;
  float dt = 0;
  /// The first is multiplied by the warming, and the second by the perfusion.
  Forcing source;
  Forcing ambient;
  Array carried = Array::none;
  Array peak = Array::none;
  Array dose = Array::none;
  float base = 0;
};

/// Adds a step's change to the temperature, gathers the peak and the dose, and begins the transform
/// for the next step.
struct Update : Work<RowWork, UpdateJob> {
  static constexpr bool stays_on_chip = true;

  template <typename Rows>
  static SONOTILE_INLINE void prefetch(const Rows& rows, const UpdateJob& job, int /*axis*/) {
    const auto fetch = [&](Array which) {
      if (which != Array::none) rows.prefetch(rows.slab.array(which));
    };
    if (job.perfusion_field != no_field) rows.prefetch_spectrum(job.perfusion_field);
    rows.prefetch_map(Coefficient::warming);
    rows.prefetch_map(Coefficient::perfusion);
    fetch(job.ambient.map);
    fetch(job.source.map);
    fetch(Array::rise);
    fetch(job.carried);
    fetch(job.peak);
    fetch(job.dose);
  }

  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const UpdateJob& job, int /*axis*/) {
    const View& slab = rows.slab;
    float* const rise = slab.arrays[ordinal(Array::rise)];

    auto tile = rows.tile(0);
    rows.inverse(tile, 0, Factor::none);
    if (job.needs_warming) {
      rows.each(
          [&](const auto& at) { tile[at] = tile[at] * at.coefficient(Coefficient::warming); });
    }
    if (job.perfusion_field != no_field) {
      auto corrected = rows.tile(1);
      rows.inverse(corrected, job.perfusion_field, Factor::none);
      rows.each([&](const auto& at) {
        tile[at] = tile[at] - at.coefficient(Coefficient::perfusion) * corrected[at] * job.dt;
      });
    }
    add(rows, tile, job.ambient, Coefficient::perfusion);
    add(rows, tile, job.source, Coefficient::warming);
    rows.each([&](const auto& at) { tile[at] = tile[at] + at.load(rise); });
    rows.each([&](const auto& at) { at.store(rise, tile[at]); });
    if (const float* carried = slab.array(job.carried))
      rows.each([&](const auto& at) { tile[at] = tile[at] + at.load(carried); });
    gather(rows, job, tile);
    if (!rows.forward(tile, temperature_spectrum, Factor::none)) rows.report_divergence();
  }

 private:
  template <typename Rows, typename Tile>
  static SONOTILE_INLINE void add(const Rows& rows, Tile& tile, const Forcing& forcing,
                                  Coefficient by) {
    if (const float* map = rows.slab.array(forcing.map)) {
      rows.each([&](const auto& at) {
        tile[at] = tile[at] + at.coefficient(by) * at.load(map) * forcing.weight;
      });
    } else if (const float value = forcing.uniform * forcing.weight; value != 0) {
      rows.each([&](const auto& at) { tile[at] = tile[at] + at.coefficient(by) * value; });
    }
  }

  /// All loads of a field come before its stores, which the compiler could not move them past.
  template <typename Rows, typename Tile>
  static SONOTILE_INLINE void gather(const Rows& rows, const UpdateJob& job, Tile& tile) {
    auto held = rows.tile(1);
    if (float* peak = rows.slab.array(job.peak)) {
      rows.each([&](const auto& at) { held[at] = at.load(peak); });
      rows.each(
          [&](const auto& at) { at.store_changes(peak, held[at], at.larger(held[at], tile[at])); });
    }
    if (float* dose = rows.slab.array(job.dose)) {
      const float minutes = job.dt * (1.0F / 60);
      const auto gain = [&](auto rise) {
        const auto rate = dose_rate<typename Rows::Math>(rise + (job.base - dose_reference));
        return rise >= dose_threshold - job.base ? rate * minutes : decltype(rise){};
      };
      rows.each([&](const auto& at) { held[at] = at.load(dose) + at.apply(gain, tile[at]); });
      rows.each([&](const auto& at) { at.store(dose, held[at]); });
    }
  }
};

struct TransformJob {
  int field = 0;
  Array array = Array::none;
  /// A forward transform is of the sum with this, if it is given.
  Array added = Array::none;
  bool inverse = false;
};

/// The transform along x between an array and a work field.
struct TransformRows : Work<RowWork, TransformJob> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const TransformJob& job, int /*axis*/) {
    float* const values = rows.slab.array(job.array);
    auto tile = rows.tile(0);
    if (job.inverse) {
      rows.inverse(tile, job.field, Factor::none);
      rows.each([&](const auto& at) { at.store(values, tile[at]); });
      return;
    }
    rows.each([&](const auto& at) { tile[at] = at.load(values); });
    if (const float* added = rows.slab.array(job.added))
      rows.each([&](const auto& at) { tile[at] = tile[at] + at.load(added); });
    (void)rows.forward(tile, job.field, Factor::none);
  }
};

}  // namespace sonotile::core::heat

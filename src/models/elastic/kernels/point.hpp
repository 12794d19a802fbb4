#pragma once

#include "models/elastic/kernels/view.hpp"

namespace sonotile::core::elastic {

/// One of a slab's points.
class Point {
 public:
  SONOTILE_INLINE Point(const Traits& traits, const View& slab, int row, int x)
      : traits_(traits), slab_(slab), row_(row), x_(x) {}
  SONOTILE_INLINE Point(const Traits& traits, const View& slab, Index position)
      : Point(traits, slab, static_cast<int>(position / traits.points[0]),
              static_cast<int>(position % traits.points[0])) {}

  /// Its value in a work field.
  [[nodiscard]] SONOTILE_INLINE float& operator[](int field) const {
    return reinterpret_cast<float*>(slab_.work[field] + traits_.bins_before(row_))[x_];
  }
  [[nodiscard]] SONOTILE_INLINE float& operator[](Quantity quantity) const {
    return (*this)[slab_.component(quantity).field];
  }

  [[nodiscard]] SONOTILE_INLINE int along(int axis) const {
    const int row = slab_.first_row + row_;
    if (axis == 0) return x_;
    return axis == 1 ? row % traits_.points[1] : row / traits_.points[1];
  }

  /// Null outside that axis's layers.
  [[nodiscard]] SONOTILE_INLINE float* part(Quantity quantity, int axis) const {
    const int size = slab_.layer_points[axis];
    if (along(axis) >= size && along(axis) < traits_.points[axis] - size) return nullptr;
    float* const parts = slab_.component(quantity).parts[axis];
    if (axis == 0) return parts + Index{row_} * traits_.row_ends.stored + traits_.row_ends.slot(x_);
    return parts + Index{slab_.layer_rows[axis][row_]} * traits_.points[0] + x_;
  }

  [[nodiscard]] SONOTILE_INLINE float coefficient(Coefficient which, int place = 0) const {
    const SegmentedMap& map = slab_.maps[ordinal(which)][place];
    return map.at(traits_.maps[ordinal(which)], Index{row_} * traits_.points[0] + x_, map.segments);
  }

  // Twice the energy in a unit volume is the sum of each velocity's square times its density, and
  // each stress's square times one of these compliances.

  /// For the mean of the normal stresses.
  [[nodiscard]] SONOTILE_INLINE double bulk_compliance() const {
    const double mu = coefficient(Coefficient::mu);
    const double bulk = coefficient(Coefficient::lambda) + 2 * mu / traits_.dimensions;
    return compliance(bulk > mu / 8 ? bulk : mu / 8, 0);
  }
  /// For what a normal stress has beyond that mean.
  [[nodiscard]] SONOTILE_INLINE double normal_compliance() const {
    return compliance(coefficient(Coefficient::mu), coefficient(Coefficient::eta)) / 2;
  }
  [[nodiscard]] SONOTILE_INLINE double shear_compliance(int pair) const {
    return compliance(coefficient(Coefficient::edge_mu, pair),
                      coefficient(Coefficient::edge_eta, pair));
  }

 private:
  /// A fluid never gives up a shear stress that a source has left in it, and keeps gaining speed.
  /// So it counts as a solid that is just too soft to spring back within the run.
  [[nodiscard]] SONOTILE_INLINE double compliance(double modulus, double viscosity) const {
    const double least = coefficient(Coefficient::density) * slab_.least_squared_speed;
    if (modulus == 0) modulus = viscosity / slab_.dt;
    return 1 / (modulus > least ? modulus : least);
  }

  const Traits& traits_;
  const View& slab_;
  int row_;
  int x_;
};

SONOTILE_INLINE double squared(double value) { return value * value; }

}  // namespace sonotile::core::elastic

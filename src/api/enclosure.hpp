#pragma once

#include <optional>
#include <sonotile/grid.hpp>
#include <span>

#include "api/vectors.hpp"

namespace sonotile::api {

/// The convex hull of sensors that lie all round a part of the grid.
class Enclosure {
 public:
  /// Empty unless they do, as seen from their centre, and all lie near that hull.
  [[nodiscard]] static std::optional<Enclosure> of(const Grid& grid,
                                                   const std::vector<Vector>& sensors);

  [[nodiscard]] const Vector& centre() const { return centre_; }
  /// Sets the values of a field to 0 outside it.
  void clear_outside(const Grid& grid, std::span<float> field) const;

 private:
  /// The hull is where the distance from the centre along each direction is at most its reach.
  struct Face {
    Vector direction;
    double reach;
  };

  Vector centre_{};
  std::vector<Face> faces_;
};

}  // namespace sonotile::api

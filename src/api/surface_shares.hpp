#pragma once

#include <sonotile/array.hpp>

#include "api/vectors.hpp"

namespace sonotile::api {

struct SurfaceShare {
  /// How much of the surface the element stands for, over its own length or area.
  double weight = 1;
  /// A unit vector across the surface, to either side. 0 if the elements show no surface.
  Vector normal{};
};

/// Takes an array's elements as samples of a curve (in 2D) or a surface (in 3D). A point's own
/// measure is one cell of `cell` metres.
[[nodiscard]] std::vector<SurfaceShare> surface_shares(const Array& array, double cell);

}  // namespace sonotile::api

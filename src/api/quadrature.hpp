#pragma once

#include <sonotile/array.hpp>
#include <vector>

#include "api/vectors.hpp"

namespace sonotile::api {

/// A point that stands for a piece of an element.
struct Patch {
  Vector position;
  /// The piece's length or area, in cells. 1 for a point.
  double measure = 1;
};

/// Covers an element evenly, with about ten patches to a cell of `finest` metres. The measures are
/// in cells of `cell` metres.
[[nodiscard]] std::vector<Patch> patches_of(const Element& element, double finest, double cell);

/// The length or area of an element, in cells of `cell` metres. 1 for a point.
[[nodiscard]] double measure_of(const Element& element, double cell);

}  // namespace sonotile::api

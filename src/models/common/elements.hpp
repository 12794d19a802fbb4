#pragma once

#include <vector>

#include "engine/layout.hpp"
#include "models/common/problem.hpp"

// A slab's share of the sources and sensors: pure functions.

namespace sonotile::core {

/// The rows of Source::weights for some of the source's points. See SpreadView.
struct LocalSpread {
  std::vector<Index> starts{0};
  std::vector<int> elements;
  std::vector<float> weights;
  /// With signals s, the squares of the points' values add up to at most the sum of gains * s^2.
  std::vector<double> gains;
};

[[nodiscard]] LocalSpread local_spread(const Source& source, const std::vector<Index>& numbers);

/// Each element's weights in some rows, cut into parts of `terms_per_part`. No part spans two
/// planes, so the parts are the same however the planes are dealt to slabs.
struct ElementParts {
  /// The element of each part.
  std::vector<Index> numbers;
  /// Term t of part p is at t * numbers.size() + p. Positions count from the first of the rows.
  std::vector<Index> positions;
  std::vector<float> weights;
};

[[nodiscard]] ElementParts element_parts(const Grid& grid, const SparseRows& elements,
                                         const RowRuns& rows);

/// For a mask of points or cuboids.
[[nodiscard]] LocalPoints local_sensors(const Grid& grid, const SensorMask& mask,
                                        const RowRuns& rows);

/// The values that the slabs sample for one result in one step: one for each sensor, or each part.
[[nodiscard]] Index sampled_values(const Problem& problem);

}  // namespace sonotile::core

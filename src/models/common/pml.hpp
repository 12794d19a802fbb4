#pragma once

#include <functional>
#include <vector>

#include "base/grid.hpp"

namespace sonotile::core {

/// A function of k-Wave's grading, depth^4, for each point, or with an offset of 1/2 for each
/// staggered point. The grading is 0 outside the layers, and 1 at their outer edges.
[[nodiscard]] std::vector<float> pml_table(const Axis& along, double offset,
                                           const std::function<double(double grading)>& value);

}  // namespace sonotile::core

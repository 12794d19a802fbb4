#pragma once

#include <algorithm>
#include <limits>

namespace sonotile::core {

/// The least and the greatest of some values; of none at first.
struct Extremes {
  float lowest = std::numeric_limits<float>::infinity();
  float highest = -std::numeric_limits<float>::infinity();

  void include(const Extremes& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
};

}  // namespace sonotile::core

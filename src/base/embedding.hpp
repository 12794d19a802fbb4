#pragma once

#include "base/index.hpp"

namespace sonotile::core {

/// How a field in memory lies in the grid, which is larger by its PML. Axis 2 is the one along
/// which slabs are cut, so in 2D it is y, and axis 1 has one point.
struct Embedding {
  Index size[3] = {1, 1, 1};
  /// The grid's points before the field's first.
  Index before[3] = {};
  /// Otherwise the values at the edges go on.
  bool zero_outside = false;
  /// If it is not -1, each value is the mean of a point's and the next one's along this axis.
  int staggered_axis = -1;
  /// Whether the first point is the next after the last.
  bool periodic = false;

  [[nodiscard]] constexpr Index nearest(int axis, Index point) const {
    const Index own = point - before[axis];
    return own < 0 ? 0 : own < size[axis] ? own : size[axis] - 1;
  }
  [[nodiscard]] constexpr Index next(int axis, Index point) const {
    return periodic && point + 1 == size[axis] ? 0 : nearest(axis, point + 1);
  }
  [[nodiscard]] constexpr bool covers(int axis, Index point) const {
    return point >= before[axis] && point < before[axis] + size[axis];
  }
};

}  // namespace sonotile::core

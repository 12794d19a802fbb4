#pragma once

#include <array>
#include <vector>

#include "base/index.hpp"

namespace sonotile::core {

/// The half-open interval [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool contains(Index i) const { return begin <= i && i < end; }
  bool operator==(const Range&) const = default;
};

struct Axis {
  Index points = 1;
  float spacing = 1;
  Index pml_size = 0;
  float pml_alpha = 0;
  /// On a nonuniform grid, a factor for each point and each staggered point. Otherwise empty.
  std::vector<float> stretch;
  std::vector<float> staggered_stretch;
  /// Whether it is the radius of an axisymmetric grid. Point 0 then lies on the axis of symmetry.
  bool radial = false;

  [[nodiscard]] Index low_pml_size() const { return radial ? 0 : pml_size; }
};

/// Point (x, y, z) has the position x + Nx * row, where row = y + Ny * z.
struct Grid {
  std::array<Axis, 3> axes;

  [[nodiscard]] int dimensions() const { return axes[2].points > 1 ? 3 : 2; }
  /// The points along each of those.
  [[nodiscard]] std::vector<Index> sizes() const {
    if (dimensions() == 2) return {axes[0].points, axes[1].points};
    return {axes[0].points, axes[1].points, axes[2].points};
  }
  [[nodiscard]] Index rows() const { return axes[1].points * axes[2].points; }
  [[nodiscard]] Index points() const { return axes[0].points * rows(); }
  [[nodiscard]] bool stretched() const { return !axes[0].stretch.empty(); }
  [[nodiscard]] bool axisymmetric() const { return axes[1].radial; }
};

}  // namespace sonotile::core

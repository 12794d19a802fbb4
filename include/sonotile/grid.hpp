#pragma once

#include <vector>

#include "sonotile/field.hpp"

namespace sonotile {

/// Lists have one value for all axes, or one for each.
struct GridOptions {
  /// The points of absorbing layer on each side. Empty takes at least 10, so that lengths are fast.
  /// 0 makes an axis periodic.
  std::vector<Index> pml;
  /// In nepers for each point of the layer.
  std::vector<double> pml_alpha{2.0};
  /// In 2D: x is the axis of symmetry, and y the radius.
  bool axisymmetric = false;
  /// Whether the layers take the grid's own outer points, in place of lying around it.
  bool pml_inside = false;
};

/// Points in one, two or three dimensions. Point j of an axis lies at (j - N / 2) * spacing, with
/// the division rounded down, and point j of a radius at j * spacing.
class SONOTILE_API Grid {
 public:
  Grid(std::vector<Index> shape, std::vector<double> spacing, GridOptions options = {});

  [[nodiscard]] int dimensions() const { return static_cast<int>(shape_.size()); }
  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  /// These have a value for each axis.
  [[nodiscard]] const std::vector<double>& spacing() const { return spacing_; }
  [[nodiscard]] const GridOptions& options() const { return options_; }
  /// The shape that is simulated, which includes the layers.
  [[nodiscard]] const std::vector<Index>& padded_shape() const { return padded_shape_; }
  /// The padded grid's points before this one's first.
  [[nodiscard]] Index padding_before(int axis) const;
  [[nodiscard]] double coordinate(int axis, Index point) const;

 private:
  std::vector<Index> shape_;
  std::vector<double> spacing_;
  GridOptions options_;
  std::vector<Index> padded_shape_;
};

}  // namespace sonotile

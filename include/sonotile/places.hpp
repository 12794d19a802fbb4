#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "sonotile/array.hpp"
#include "sonotile/grid.hpp"

// Where sources and sensors lie. A grid point's number is its place in C order: (x Ny + y) Nz + z.
// A shape is the grid's, or its padded shape to reach into the PML.

namespace sonotile {

/// Grid points, each with its own signal or series, in the order given.
class SONOTILE_API Mask {
 public:
  Mask(std::vector<Index> shape, std::vector<Index> points);

  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  [[nodiscard]] const std::vector<Index>& points() const { return *points_; }

 private:
  std::vector<Index> shape_;
  std::shared_ptr<const std::vector<Index>> points_;
};

/// A sparse matrix. Row r has the entries from starts[r] up to starts[r + 1].
struct WeightRows {
  std::vector<Index> starts{0};
  std::vector<Index> points;
  std::vector<float> values;
};

/// Elements whose weights at the grid's points are the caller's own. An element sends its signal
/// times each weight, and receives the weighted sum.
class SONOTILE_API Weights {
 public:
  Weights(std::vector<Index> shape, WeightRows rows);

  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  [[nodiscard]] const WeightRows& rows() const { return *rows_; }

 private:
  std::vector<Index> shape_;
  std::shared_ptr<const WeightRows> rows_;
};

using Where = std::variant<Mask, Array, Weights>;

/// One row of weights as k-Wave's kWaveArray makes it: the sum of a sinc about each of some
/// positions, cut off where its envelope falls to `tolerance`. `positions` has the coordinates of
/// one after those of another. An Array is more accurate.
SONOTILE_API WeightRows k_wave_weights(const Grid& grid, const std::vector<double>& positions,
                                       double tolerance);

}  // namespace sonotile

#include <algorithm>
#include <sonotile/places.hpp>

#include "api/checks.hpp"
#include "api/windowed_sinc.hpp"

namespace sonotile {
namespace {

void require_points_of(const std::vector<Index>& shape, const std::vector<Index>& points) {
  const Index count = api::count_of(shape);
  for (const Index point : points) {
    if (point >= 0 && point < count) continue;
    api::refuse("point {} is outside the grid, whose shape is {}", point, api::spelled(shape));
  }
}

/// The grid points along one axis that a position's sinc reaches.
struct Reach {
  Index nearest = 0;
  Index first = 0;
  std::vector<double> values{1};
};

Reach reach_along(const Grid& grid, int axis, double position, Index furthest) {
  const double cells = (position - grid.coordinate(axis, 0)) / grid.spacing()[axis];
  const Index last = grid.shape()[axis] - 1;
  if (!(cells > -0.5 && cells < static_cast<double>(last) + 0.5)) {
    api::refuse("a position is outside the grid, at {} = {:.4g} m", "xyz"[axis], position);
  }
  // Midway between two points, k-Wave takes the one that is nearer after rounding, or the lower.
  Index nearest = std::clamp<Index>(static_cast<Index>(std::floor(cells)), 0, last);
  const auto distance = [&](Index point) {
    return std::abs(grid.coordinate(axis, point) - position);
  };
  if (nearest < last && distance(nearest + 1) < distance(nearest)) ++nearest;
  if (distance(nearest) < 1e-3 * grid.spacing()[0]) furthest = 0;
  Reach reach{nearest, std::max<Index>(0, nearest - furthest), {}};
  for (Index point = reach.first; point <= std::min(last, nearest + furthest); ++point) {
    reach.values.push_back(api::sinc(static_cast<double>(point) - cells));
  }
  return reach;
}

}  // namespace

Mask::Mask(std::vector<Index> shape, std::vector<Index> points)
    : shape_(std::move(shape)),
      points_(std::make_shared<const std::vector<Index>>(std::move(points))) {
  require_points_of(shape_, *points_);
}

Weights::Weights(std::vector<Index> shape, WeightRows rows)
    : shape_(std::move(shape)), rows_(std::make_shared<const WeightRows>(std::move(rows))) {
  const auto& [starts, points, values] = *rows_;
  if (starts.empty() || starts.front() != 0 || !std::ranges::is_sorted(starts) ||
      starts.back() != std::ssize(points) || points.size() != values.size()) {
    api::refuse("starts must rise from 0 to the number of points, and each point have a value");
  }
  require_points_of(shape_, points);
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    api::refuse("a weight is not finite");
  }
}

WeightRows k_wave_weights(const Grid& grid, const std::vector<double>& positions,
                          double tolerance) {
  const auto furthest = static_cast<Index>(
      std::min(1e8, std::ceil(1 / (std::numbers::pi * api::positive("tolerance", tolerance)))));
  const int dimensions = grid.dimensions();
  const auto reaches_of = [&](std::size_t number) {
    std::array<Reach, 3> reaches;
    // The last axis is the fastest in a point's number, whatever the dimensions.
    for (int axis = 0; axis < dimensions; ++axis) {
      reaches.at(3 - dimensions + axis) =
          reach_along(grid, axis, positions[number * dimensions + axis], furthest);
    }
    return reaches;
  };
  const std::size_t count = positions.size() / dimensions;
  std::array<Index, 3> shape{1, 1, 1};
  std::ranges::copy(grid.shape(), shape.end() - dimensions);
  std::array<Index, 3> low = shape;
  std::array<Index, 3> size{};
  for (std::size_t number = 0; number < count; ++number) {
    for (int axis = 0; const Reach& reach : reaches_of(number)) {
      low.at(axis) = std::min(low.at(axis), reach.first);
      size.at(axis) = std::max(size.at(axis), reach.first + std::ssize(reach.values));
      ++axis;
    }
  }
  std::ranges::transform(size, low, size.begin(),
                         [](Index end, Index first) { return std::max<Index>(0, end - first); });

  // A point that a sinc reaches belongs to the row, even if its weight comes to 0.
  std::vector<double> sums(size[0] * size[1] * size[2]);
  std::vector<char> reached(sums.size());
  for (std::size_t number = 0; number < count; ++number) {
    const auto [a, b, c] = reaches_of(number);
    for (Index i = a.first; i < a.first + std::ssize(a.values); ++i) {
      for (Index j = b.first; j < b.first + std::ssize(b.values); ++j) {
        // The envelope is the product of the inverse offsets, so the points form a star.
        const Index offsets =
            std::abs((dimensions > 2 ? i - a.nearest : 1) * (dimensions > 1 ? j - b.nearest : 1));
        const Index arm = furthest / std::max<Index>(1, offsets);
        const double factor = a.values[i - a.first] * b.values[j - b.first];
        const Index row = ((i - low[0]) * size[1] + j - low[1]) * size[2] - low[2];
        const Index end = std::min(c.nearest + arm + 1, c.first + std::ssize(c.values));
        for (Index k = std::max(c.first, c.nearest - arm); k < end; ++k) {
          sums[row + k] += factor * c.values[k - c.first];
          reached[row + k] = 1;
        }
      }
    }
  }

  WeightRows row;
  for (Index i = 0; i < std::ssize(sums); ++i) {
    if (reached[i] == 0) continue;
    const Index line =
        (low[0] + i / (size[1] * size[2])) * shape[1] + low[1] + i / size[2] % size[1];
    row.points.push_back(line * shape[2] + low[2] + i % size[2]);
    row.values.push_back(static_cast<float>(sums[i]));
  }
  row.starts.push_back(std::ssize(row.points));
  return row;
}

}  // namespace sonotile

#include "api/enclosure.hpp"

#include <algorithm>
#include <numbers>

namespace sonotile::api {
namespace {

/// Spread evenly round a circle, or along a spiral over a sphere.
std::vector<Vector> directions_in(int dimensions) {
  const int count = dimensions == 2 ? 128 : 512;
  const double turn = std::numbers::pi * (dimensions == 2 ? 2.0 / count : 3 - std::sqrt(5));
  std::vector<Vector> directions;
  for (int i = 0; i < count; ++i) {
    const double z = dimensions == 2 ? 0 : (2.0 * i + 1) / count - 1;
    const double across = std::sqrt(1 - z * z);
    directions.push_back({across * std::cos(turn * i), across * std::sin(turn * i), z});
  }
  return directions;
}

}  // namespace

std::optional<Enclosure> Enclosure::of(const Grid& grid, const std::vector<Vector>& sensors) {
  // The widest gap is then 40 degrees.
  const double least_cosine = std::cos(std::numbers::pi / 9);
  constexpr double least_share_of_reach = 0.9;
  if (grid.dimensions() == 1 || grid.options().axisymmetric) return std::nullopt;

  Enclosure hull;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const auto [low, high] =
        std::ranges::minmax(sensors, {}, [&](const Vector& sensor) { return sensor.at(axis); });
    hull.centre_.at(axis) = (low.at(axis) + high.at(axis)) / 2;
  }
  for (const Vector& direction : directions_in(grid.dimensions())) {
    Face face{direction, 0};
    bool covered = false;
    for (const Vector& sensor : sensors) {
      const double along = dot(sensor - hull.centre_, direction);
      face.reach = std::max(face.reach, along);
      covered = covered || along > least_cosine * length(sensor - hull.centre_);
    }
    if (!covered) return std::nullopt;
    hull.faces_.push_back(face);
  }
  const auto is_near_hull = [&](const Vector& sensor) {
    return std::ranges::any_of(hull.faces_, [&](const Face& face) {
      return dot(sensor - hull.centre_, face.direction) > least_share_of_reach * face.reach;
    });
  };
  return std::ranges::all_of(sensors, is_near_hull) ? std::optional(hull) : std::nullopt;
}

void Enclosure::clear_outside(const Grid& grid, std::span<float> field) const {
  const std::vector<Index>& shape = grid.shape();
  for (Index row = 0; row * shape[0] < std::ssize(field); ++row) {
    const Vector start{centre_[0], grid.coordinate(1, row % shape[1]),
                       grid.dimensions() == 3 ? grid.coordinate(2, row / shape[1]) : 0};
    // A row meets a convex body in one interval.
    double low = -HUGE_VAL;
    double high = HUGE_VAL;
    for (const auto& [direction, reach] : faces_) {
      const double limit = centre_[0] + (reach - dot(start - centre_, direction)) / direction[0];
      if (std::signbit(direction[0])) {
        low = std::max(low, limit);
      } else {
        high = std::min(high, limit);
      }
    }
    for (Index x = 0; x < shape[0]; ++x) {
      const double place = grid.coordinate(0, x);
      if (place < low || place > high) field[row * shape[0] + x] = 0;
    }
  }
}

}  // namespace sonotile::api

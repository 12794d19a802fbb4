#pragma once

#include <functional>
#include <map>
#include <vector>

#include "base/index.hpp"

// Smooths planes with the magnitudes of the staggered derivative's weights. Bounds on the fastest
// mode of a medium are made of such sums.

namespace sonotile::core::smoothing {

using Plane = std::vector<float>;

/// The derivative's weights are cut off this many cells to each side.
inline constexpr int reach = 8;

/// The weight of a point that is `tap` and a half cells away. Both sides' add up to 1.
[[nodiscard]] float weight_of(int tap);

void add_scaled(float* sum, const float* values, Index count, float weight);

[[nodiscard]] inline Index wrapped(Index position, Index points) {
  return (position % points + points) % points;
}

/// Along an axis of `points` within the plane, on which neighbours are `stride` values apart.
[[nodiscard]] Plane smoothed(const Plane& plane, Index points, Index stride, bool to_staggered);

/// Planes that are made when they are first needed.
class PlaneWindow {
 public:
  explicit PlaneWindow(std::function<Plane(Index)> make) : make_(std::move(make)) {}

  const Plane& at(Index number) {
    if (!planes_.contains(number)) planes_.emplace(number, make_(number));
    return planes_.at(number);
  }
  Plane smoothed_at(Index number, bool to_staggered);
  void drop_before(Index number) { planes_.erase(planes_.begin(), planes_.lower_bound(number)); }

 private:
  std::function<Plane(Index)> make_;
  std::map<Index, Plane> planes_;
};

}  // namespace sonotile::core::smoothing

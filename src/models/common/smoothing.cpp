#include "models/common/smoothing.hpp"

namespace sonotile::core::smoothing {
namespace {

/// Calls `visit` with the offset and the weight of each neighbour of a point. A staggered point
/// lies half a cell beyond the point with its number.
template <typename Visit>
void each_neighbour(bool of_staggered_point, const Visit& visit) {
  const int above = of_staggered_point ? 1 : 0;
  for (int tap = 0; tap < reach; ++tap) {
    visit(above + tap, weight_of(tap));
    visit(above - 1 - tap, weight_of(tap));
  }
}

}  // namespace

float weight_of(int tap) {
  const auto falloff = [](int i) { return 1.0F / static_cast<float>((2 * i + 1) * (2 * i + 1)); };
  float sum = 0;
  for (int i = 0; i < reach; ++i) sum += 2 * falloff(i);
  return falloff(tap) / sum;
}

void add_scaled(float* sum, const float* values, Index count, float weight) {
  for (Index i = 0; i < count; ++i) sum[i] += weight * values[i];
}

Plane smoothed(const Plane& plane, Index points, Index stride, bool to_staggered) {
  Plane sum(plane.size());
  const Index line = points * stride;
  each_neighbour(to_staggered, [&](int offset, float weight) {
    const Index shift = wrapped(offset, points) * stride;
    for (Index start = 0; start < std::ssize(plane); start += line) {
      add_scaled(&sum[start], &plane[start + shift], line - shift, weight);
      add_scaled(sum.data() + start + line - shift, &plane[start], shift, weight);
    }
  });
  return sum;
}

Plane PlaneWindow::smoothed_at(Index number, bool to_staggered) {
  Plane sum(at(number).size());
  each_neighbour(to_staggered, [&](int offset, float weight) {
    add_scaled(sum.data(), at(number + offset).data(), std::ssize(sum), weight);
  });
  return sum;
}

}  // namespace sonotile::core::smoothing

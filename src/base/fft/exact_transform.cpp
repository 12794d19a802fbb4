#include "base/fft/exact_transform.hpp"

#include <algorithm>
#include <numbers>

#include "base/fft/butterfly.hpp"

namespace sonotile::core::fft {

ExactTransform::ExactTransform(Index length) {
  for (Index k = 0; k < length; ++k) {
    roots_.push_back(std::polar(
        1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(length)));
  }
}

std::vector<Exact> ExactTransform::forward(std::vector<Exact> points) const {
  const Index span = std::ssize(roots_);
  std::vector<Exact> next(span);
  for (Index done = 1; done < span;) {
    const Index radix = smallest_prime_factor(static_cast<int>(span / done));
    const Index butterflies = span / radix;
    for (Index b = 0; b < butterflies; ++b) {
      for (Index k = 0; k < radix; ++k) {
        const Index bin = b % done + k * done;
        const Index turn = bin * (butterflies / done);
        Exact sum = points[b];
        for (Index j = 1; j < radix; ++j)
          sum += points[b + j * butterflies] * roots_[j * turn % span];
        next[b / done * done * radix + bin] = sum;
      }
    }
    points.swap(next);
    done *= radix;
  }
  return points;
}

std::vector<Exact> ExactTransform::inverse(std::vector<Exact> bins) const {
  std::reverse(bins.begin() + 1, bins.end());
  return forward(std::move(bins));
}

}  // namespace sonotile::core::fft

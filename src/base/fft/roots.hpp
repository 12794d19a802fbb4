#pragma once

// The parts of exp(-2 pi i k / n), which the compiler works out.

namespace sonotile::core::fft {

/// Sums the series of the cosine, whose first order is 0, or of the sine, whose first is 1.
constexpr float root_part(int k, int n, int first_order) {
  const double angle = -6.283185307179586477 * (k % n) / n;
  double term = first_order == 0 ? 1 : angle;
  double sum = 0;
  for (int order = first_order; order < 40; order += 2) {
    sum += term;
    term *= -angle * angle / ((order + 1) * (order + 2));
  }
  return static_cast<float>(sum);
}

consteval float root_re(int k, int n) { return root_part(k, n, 0); }
consteval float root_im(int k, int n) { return root_part(k, n, 1); }

}  // namespace sonotile::core::fft

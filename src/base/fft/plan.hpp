#pragma once

#include <vector>

#include "base/fft/complex.hpp"
#include "base/index.hpp"

namespace sonotile::core::fft {

/// How a line is transformed: in rounds, one for each radix. The CPU's work in place; the tables
/// are laid out for Stockham's.
///
/// With S = span and P the product of the earlier radices, butterfly b of a round of radix R
/// takes the points b + j S / R, multiplies them by exp(-2 pi i j (b mod P) / (P R)), and puts
/// its results at (b / P) P R + (b mod P) + k P.
///
/// If the span exceeds the length, the transform is Bluestein's: a convolution of that span.
struct Plan {
  int length = 1;
  std::vector<int> radices;

  [[nodiscard]] int span() const;
  [[nodiscard]] bool convolves() const { return span() != length; }
};

[[nodiscard]] int largest_prime_factor(int n);

/// About how many instructions a butterfly takes for each of its points.
[[nodiscard]] double butterfly_cost(int radix);

/// The spans of a convolution that serves `length` and has small factors only, shortest first.
[[nodiscard]] std::vector<int> convolution_spans(int length);

/// The ways to write `span` as a product of at most `rounds` descending radices up to `largest`.
[[nodiscard]] std::vector<std::vector<int>> factorisations(int span, int largest, int rounds);

/// The constants of a plan, laid out as follows.
///  - From 0, the twiddles: that of (j, b mod P) lies at j P + (b mod P), for j >= 1. The rounds
///    do not overlap, and fill the span.
///  - If it convolves, from the span on: the spectrum of the kernel, divided by the span.
///  - After that, the chirp exp(-i pi n^2 / length).
[[nodiscard]] std::vector<Bin> tables(const Plan& plan);

/// The least size from `points` up that has no prime factor above 7.
[[nodiscard]] Index fast_size(Index points);

}  // namespace sonotile::core::fft

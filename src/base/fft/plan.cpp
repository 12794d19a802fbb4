#include "base/fft/plan.hpp"

#include <algorithm>
#include <complex>
#include <cstdint>
#include <functional>
#include <numbers>
#include <numeric>

#include "base/fft/butterfly.hpp"
#include "base/fft/exact_transform.hpp"

namespace sonotile::core::fft {
namespace {

Exact root(std::int64_t k, std::int64_t n) {
  return std::polar(1.0,
                    -2 * std::numbers::pi * static_cast<double>(k % n) / static_cast<double>(n));
}

Bin rounded(Exact value) {
  return {static_cast<float>(value.real()), static_cast<float>(value.imag())};
}

}  // namespace

int Plan::span() const {
  return std::accumulate(radices.begin(), radices.end(), 1, std::multiplies<>());
}

int largest_prime_factor(int n) {
  while (smallest_prime_factor(n) < n) n /= smallest_prime_factor(n);
  return n;
}

double butterfly_cost(int radix) {
  if (radix == 1) return 0;
  const int prime = smallest_prime_factor(radix);
  const double own = prime == 2 ? 2 : prime + 2 - 3.0 / prime;
  const bool twiddled = radix / prime % prime == 0 && radix != 4;
  return own + butterfly_cost(radix / prime) + (twiddled ? (prime == 2 ? 1 : 2) : 0);
}

std::vector<int> convolution_spans(int length) {
  std::vector<int> spans;
  const int least = 2 * length - 1;
  for (const std::int64_t odd : {1, 3, 5, 7, 9, 15, 25, 27}) {
    std::int64_t span = odd;
    while (span < least) span *= 2;
    spans.push_back(static_cast<int>(span));
  }
  std::ranges::sort(spans);
  return spans;
}

std::vector<std::vector<int>> factorisations(int span, int largest, int rounds) {
  std::vector<std::vector<int>> found;
  if (span <= largest) found.push_back({span});
  if (rounds == 1) return found;
  for (int radix = std::min(largest, span / 2); radix >= 2; --radix) {
    if (span % radix != 0) continue;
    for (std::vector<int>& rest : factorisations(span / radix, radix, rounds - 1)) {
      rest.insert(rest.begin(), radix);
      found.push_back(std::move(rest));
    }
  }
  return found;
}

std::vector<Bin> tables(const Plan& plan) {
  const std::int64_t span = plan.span();
  std::vector<Bin> table{{1, 0}};
  std::int64_t done = 1;
  for (const int radix : plan.radices) {
    for (std::int64_t j = 1; j < radix; ++j) {
      for (std::int64_t b = 0; b < done; ++b) table.push_back(rounded(root(j * b, done * radix)));
    }
    done *= radix;
  }
  if (!plan.convolves()) return table;

  const auto chirp = [&](std::int64_t n) { return root(n * n, 2 * std::int64_t{plan.length}); };
  std::vector<Exact> kernel(span);
  for (std::int64_t n = 0; n < plan.length; ++n) {
    kernel[n] = kernel[(span - n) % span] = std::conj(chirp(n)) / static_cast<double>(span);
  }
  for (const Exact bin : ExactTransform(std::ssize(kernel)).forward(kernel))
    table.push_back(rounded(bin));
  for (std::int64_t n = 0; n < plan.length; ++n) table.push_back(rounded(chirp(n)));
  return table;
}

Index fast_size(Index points) {
  for (;; ++points) {
    Index rest = points;
    for (const Index prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return points;
  }
}

}  // namespace sonotile::core::fft

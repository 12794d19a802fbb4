#include "cpu/line_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sonotile::cpu {
namespace {

/// A model of the instructions for a point: a trip through the cache, the twiddle, the butterfly,
/// and the spills of one that outgrows the registers.
double cost_of(const fft::Plan& plan) {
  double cost = 0;
  for (const int radix : plan.radices) {
    cost += 8 + fft::butterfly_cost(radix) + (radix > 8 ? 0.25 * radix : 0);
  }
  return plan.convolves() ? (2 * cost + 12) * plan.span() : cost * plan.span();
}

void add_candidates(int length, int span, std::vector<fft::Plan>& plans) {
  std::vector<int> looped;
  while (fft::largest_prime_factor(span) > largest_unrolled_radix) {
    looped.push_back(fft::largest_prime_factor(span));
    span /= looped.back();
  }
  if (!looped.empty() && looped.front() > largest_looped_radix) return;
  if (!looped.empty() && span == 1) {
    plans.push_back({length, looped});
    return;
  }
  for (std::vector<int>& radices : fft::factorisations(span, largest_unrolled_radix, 12)) {
    radices.insert(radices.end(), looped.begin(), looped.end());
    plans.push_back({length, std::move(radices)});
  }
}

}  // namespace

fft::Plan choose_plan(int length) {
  std::vector<fft::Plan> plans;
  add_candidates(length, length, plans);
  if (fft::largest_prime_factor(length) > largest_unrolled_radix) {
    for (const int span : fft::convolution_spans(length)) add_candidates(length, span, plans);
  }
  return *std::ranges::min_element(
      plans, [](const auto& a, const auto& b) { return cost_of(a) < cost_of(b); });
}

PlannedLine::PlannedLine(int length) : plan_(choose_plan(length)), tables_(fft::tables(plan_)) {
  for (const int radix : plan_.radices) {
    std::vector<Bin>& roots = roots_.emplace_back();
    for (int k = 0; k < radix; ++k) {
      const double angle = -2 * std::numbers::pi * k / radix;
      roots.push_back({static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
    }
    root_pointers_.push_back(roots.data());
  }
}

LinePlan PlannedLine::view() const {
  return {.length = plan_.length,
          .span = plan_.span(),
          .rounds = static_cast<int>(plan_.radices.size()),
          .radices = plan_.radices.data(),
          .tables = tables_.data(),
          .roots = root_pointers_.data()};
}

}  // namespace sonotile::cpu

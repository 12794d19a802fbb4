#include "cpu/line_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace sonotile::core::cpu {
namespace {

/// A model of the instructions for a point: a trip through the cache, the twiddle, the butterfly,
/// and the spills of one that outgrows the registers.
double cost_of(const fft::Plan& plan) {
  double cost = 0;
  for (const int radix : plan.radices) {
    cost += 12 + fft::butterfly_cost(radix) + (radix > 8 ? 0.25 * radix : 0);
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

Bin root(double turns) {
  const double angle = -2 * std::numbers::pi * turns;
  return {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

/// The bin that the scrambling rounds leave in each slot: its number, with the digits reversed.
std::vector<int> scrambled_bins(const fft::Plan& plan) {
  std::vector<int> bins{0};
  for (const int radix : plan.radices) {
    const std::vector<int> earlier = std::exchange(bins, {});
    for (const int bin : earlier) {
      for (int k = 0; k < radix; ++k) bins.push_back(bin + k * static_cast<int>(earlier.size()));
    }
  }
  return bins;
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

/// A round in place, on points `step` apart. Point j of the butterfly that begins at `place` is
/// multiplied by the j-th power of the root of turn(place) turns.
template <typename Turn>
Round PlannedLine::round_of(int radix, int step, bool first, const Turn& turn) {
  std::vector<int>& firsts = places_.emplace_back();
  std::vector<Bin>& twiddles = constants_.emplace_back();
  std::vector<Bin>& roots = constants_.emplace_back();
  const bool twiddled = !first || radix > largest_unrolled_radix;
  for (int block = 0; block < view_.span; block += radix * step) {
    for (int place = block; place < block + step; ++place) {
      firsts.push_back(place);
      for (int j = 1; twiddled && j < radix; ++j) twiddles.push_back(root(j * turn(place)));
    }
  }
  for (int k = 0; k < radix; ++k) roots.push_back(root(static_cast<double>(k) / radix));
  return {.radix = radix,
          .butterflies = view_.span / radix,
          .from = {firsts.data(), step},
          .to = {firsts.data(), step},
          .twiddles = twiddled ? twiddles.data() : nullptr,
          .roots = roots.data()};
}

PlannedLine::PlannedLine(const fft::Plan& plan) {
  const int length = plan.length;
  const int span = plan.span();
  view_ = {.length = length, .span = span, .rounds = static_cast<int>(plan.radices.size())};

  // Both are decimations in time, which visit the same places in opposite orders.
  const std::vector<int> bins = scrambled_bins(plan);
  int step = span;
  for (const int radix : plan.radices) {
    const int block = std::exchange(step, step / radix);
    scrambling_.push_back(round_of(radix, step, block == span, [&](int place) {
      return static_cast<double>(bins[place - place % step]) * step / span;
    }));
    unscrambling_.push_back(round_of(radix, step, step == 1, [&](int place) {
      return static_cast<double>(place % step) / block;
    }));
  }
  std::ranges::reverse(unscrambling_);

  ordered_ = scrambling_;
  Round& last = ordered_.back();
  std::vector<int>& firsts = places_.emplace_back();
  for (int place = 0; place < span; place += last.radix) firsts.push_back(bins[place]);
  last.to = {firsts.data(), last.butterflies};

  std::vector<int>& slots = places_.emplace_back(span);
  for (int slot = 0; slot < span; ++slot) slots[plan.convolves() ? slot : bins[slot]] = slot;
  view_.scrambling = scrambling_.data();
  view_.unscrambling = unscrambling_.data();
  view_.ordered = ordered_.data();
  view_.slots = slots.data();
  if (!plan.convolves()) return;

  const std::vector<Bin> tables = fft::tables(plan);
  std::vector<Bin>& kernel = constants_.emplace_back();
  for (const int bin : bins) kernel.push_back(tables[span + bin]);
  view_.kernel = kernel.data();
  view_.chirp = constants_.emplace_back(tables.end() - length, tables.end()).data();
}

std::vector<MirroredSlots> mirrored_slots(const LinePlan& x, int pitch) {
  std::vector<MirroredSlots> slots(pitch, {x.length, x.length});
  for (int k = 0; 2 * k <= x.length; ++k)
    slots[k] = {x.slots[k], x.slots[(x.length - k) % x.length]};
  return slots;
}

}  // namespace sonotile::core::cpu

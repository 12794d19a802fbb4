#include "models/heat/jump_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sonotile::core::heat {
namespace {

/// Patterns that decay within a jump have all but gone by the time that it starts, if it spans at
/// most this share of the repeats so far. A cubic then follows the rest.
constexpr double longest_share = 1.0 / 3;
/// Early on, the course of the temperature within a repeat still changes fast. So the share is also
/// at most this times the root of the repeats so far.
constexpr double early_share = 0.028;
/// The cubic multiplies the rounding of a repeat's change by the jump's length times the width of
/// the spectrum.
constexpr double longest_reach = 4096;
/// Of a jump's whole change.
constexpr double series_tolerance = 1e-4;
constexpr double least_gain = 1.25;

/// What a part of a protocol does, over all its repeats.
struct Effect {
  /// In substeps, without jumps and with them.
  double plain_work = 0;
  double work = 0;
  double seconds = 0;
  double lowest = 1;
};

/// The least product of two factors that each lie between their own lowest value and 1.
double lowest_product(double a, double b) { return std::min({a * b, a, b}); }
double lowest_power(double lowest, double power) {
  return lowest < 0 ? lowest : std::pow(lowest, power);
}

/// In repeats, with the node that ends the jump, and the passes over fields beside the steps.
double jump_cost(Index length, double lowest, double repeat_work) {
  const double degree = std::sqrt(5 * static_cast<double>(length) * (1 - lowest)) + 1;
  return (degree + 1) * (1 + 0.3 / repeat_work) + 2 / repeat_work;
}

/// Gives the cost in repeats.
double place_nodes(Train& train, Index repeats, double repeat_work) {
  double cost = 0;
  train.nodes = {repeats - 1};
  for (;;) {
    const Index node = train.nodes.back();
    const auto so_far = static_cast<double>(node);
    const double share = std::min(longest_share, early_share * std::sqrt(so_far));
    const auto length =
        static_cast<Index>(std::min(so_far * share, longest_reach / (1 - train.lowest)));
    const double jump = jump_cost(length, train.lowest, repeat_work);
    if (jump >= static_cast<double>(length)) break;
    cost += jump;
    train.nodes.push_back(node - length);
  }
  std::ranges::reverse(train.nodes);
  return cost + static_cast<double>(train.nodes.front() + 1);
}

}  // namespace

std::map<Index, Train> plan_jumps(const Protocol& protocol, std::span<const Pace> paces) {
  std::map<Index, Train> trains;
  std::vector<Effect> effects;
  for (const Protocol::Part& part : protocol.parts()) {
    if (part.segment >= 0) {
      const Pace& pace = paces[part.segment];
      const double work = static_cast<double>(part.period) * static_cast<double>(pace.substeps);
      effects.push_back({work, work,
                         static_cast<double>(part.period) * protocol.segments()[part.segment].dt,
                         lowest_power(1 - std::min(pace.loss, 2.0), work)});
      continue;
    }
    Effect once;
    for (const Index member : part.members) {
      const Effect& effect = effects[member];
      once = {once.plain_work + effect.plain_work, once.work + effect.work,
              once.seconds + effect.seconds, lowest_product(once.lowest, effect.lowest)};
    }
    const auto repeats = static_cast<double>(part.repeats);
    Effect all{once.plain_work * repeats, once.work * repeats, once.seconds * repeats,
               lowest_power(once.lowest, repeats)};
    if (part.repeats >= fewest_jumped_repeats) {
      // The margin covers steps that do not quite commute, and keeps the spectrum from being a
      // point.
      Train train{.lowest = std::max(-1.0, once.lowest - 0.03 * (1 - once.lowest) - 1e-3),
                  .seconds = once.seconds};
      const double work = once.plain_work * place_nodes(train, part.repeats, once.plain_work);
      if (work * least_gain < all.work) {
        all.work = work;
        trains.emplace(std::ssize(effects), std::move(train));
      }
    }
    effects.push_back(all);
  }
  return trains;
}

std::vector<double> jump_series(Index length, double lowest) {
  const auto repeats = static_cast<double>(length);
  const double width = 1 - lowest;
  const auto count = static_cast<Index>(8 * std::sqrt(repeats * width)) + 16;
  std::vector<double> series(count);
  for (Index sample = 0; sample < count; ++sample) {
    const double angle =
        std::numbers::pi * (static_cast<double>(sample) + 0.5) / static_cast<double>(count);
    const double loss = width * std::pow(std::sin(angle / 2), 2);
    const double sum = (1 - std::pow(1 - loss, repeats)) / loss;
    for (Index k = 0; k < count; ++k)
      series[k] += (k == 0 ? 1 : 2) * sum * std::cos(static_cast<double>(k) * angle) /
                   static_cast<double>(count);
  }
  // The second limit keeps one jump's rounding from growing in the next.
  double allowed = std::min(series_tolerance * repeats, 0.2 / width);
  while (series.size() > 2 && std::abs(series.back()) < allowed) {
    allowed -= std::abs(series.back());
    series.pop_back();
  }
  // Heat that nothing carries away is then conserved exactly.
  const double at_one = std::reduce(series.begin(), series.end());
  for (double& coefficient : series) coefficient *= repeats / at_one;
  return series;
}

}  // namespace sonotile::core::heat

#include "models/steady/error_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sonotile::core::steady {
namespace {

// How many more drifts like the last are reckoned with. A drift that has fallen steeply may hide a
// slower mode, and one that does not fall has to be far below the tolerance.
constexpr double fewest_repeats = 2;
constexpr double most_repeats = 50;
/// A smaller drift may be rounding, which never dies away.
constexpr double noise = 1e-6;

}  // namespace

Range next_span(Index periods) { return {periods, periods + std::max<Index>(4, periods / 10)}; }

double weight_in_mean(Index step, Range steps, Index steps_per_period) {
  // Three samples a period tell a static field and the second harmonic from the tone.
  const Index stride = std::max<Index>(1, steps_per_period / 3);
  const Index count = steps.size() / stride;
  const Index sample = (step - steps.begin) / stride;
  if ((step - steps.begin) % stride != 0 || sample >= count) return 0;
  // A Hann window, whose weights add up to 1.
  const auto samples = static_cast<double>(count);
  return 2 * std::pow(std::sin(std::numbers::pi * static_cast<double>(sample) / samples), 2) /
         samples;
}

double estimate_error(const std::vector<Check>& checks) {
  if (checks.size() < 3) return 1;
  const auto rate = [&](std::size_t i) {
    return checks[i].drift /
           static_cast<double>(checks[i].periods.end - checks[i - 1].periods.begin);
  };
  const Check& last = checks.back();
  if (last.drift < noise) return std::max({last.wobble, last.unrest, last.drift});
  const double fall = rate(checks.size() - 1) / rate(checks.size() - 2);
  const double repeats =
      fall < 1 ? std::clamp(fall / (1 - fall), fewest_repeats, most_repeats) : most_repeats;
  return std::max({last.wobble, last.unrest, repeats * last.drift});
}

}  // namespace sonotile::core::steady

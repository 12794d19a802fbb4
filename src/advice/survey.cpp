#include "advice/survey.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "advice/resolution.hpp"
#include "advice/stability.hpp"

namespace sonotile {
namespace {

double power_at(std::span<const float> signal, double cycles_per_step) {
  const std::complex<double> turn = std::polar(1.0, 2 * std::numbers::pi * cycles_per_step);
  std::complex<double> sum;
  for (const float value : signal) sum = sum * turn + double{value};
  return std::norm(sum);
}

/// The strongest of `count` frequencies, from `lowest` on.
double strongest(std::span<const float> signal, double lowest, double spacing, Index count) {
  std::pair<double, double> best;
  for (Index i = 0; i < count; ++i) {
    const double frequency = lowest + spacing * static_cast<double>(i);
    if (const double power = power_at(signal, frequency); power > best.first)
      best = {power, frequency};
  }
  return best.second;
}

}  // namespace

Stability stability_of(const Problem& problem, const MediumExtremes& medium) {
  const Material worst{medium.speed.highest, medium.absorption.highest};
  Stability found{.stable = is_stable(problem, worst, problem.dt)};
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    found.cfl = std::max(found.cfl, worst.speed * problem.dt / problem.grid.axes.at(axis).spacing);
  }
  double dt = problem.dt;
  while (is_stable(problem, worst, dt)) {
    if (dt > widest_margin * problem.dt) return found;
    dt *= 1.1;
  }
  found.largest_dt = stability_limit(problem, worst, dt);
  return found;
}

double dominant_frequency(const Source& source, ProblemData& data, double dt) {
  constexpr Index most_steps = 4096;
  constexpr Index refinement = 64;
  const std::vector<float> signal = start_of_signal(source, data, most_steps);
  if (signal.empty()) return 0;
  const double spacing = 0.5 / static_cast<double>(signal.size());
  const double coarse = strongest(signal, 0, spacing, std::ssize(signal));
  if (coarse == 0) return 0;
  return strongest(signal, coarse - spacing, spacing / refinement, 2 * refinement) / dt;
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

}  // namespace sonotile

#include "models/common/resolution.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/error.hpp"

namespace sonotile::core {
namespace {

using std::numbers::pi;

constexpr Index most_steps = 1024;
constexpr Index fewest_steps = 64;
/// One column of a compressed signal costs as much to read as all of them.
constexpr Index most_values = Index{1} << 23;

double correlation(std::span<const float> signal, std::size_t lag) {
  double sum = 0;
  for (std::size_t i = lag; i < signal.size(); ++i) sum += double{signal[i]} * signal[i - lag];
  return sum;
}

/// Fades the second half out, as a cut would add high frequencies of its own.
void fade(std::span<float> signal) {
  const std::span<float> tail = signal.subspan(signal.size() / 2);
  for (std::size_t i = 0; i < tail.size(); ++i) {
    tail[i] *= static_cast<float>(
                   1 + std::cos(pi * static_cast<double>(i) / static_cast<double>(tail.size()))) /
               2;
  }
}

/// At one of the source's points, and short enough to be cheap whatever the signal's size.
std::vector<float> start_of_signal(const Source& source, ProblemData& data) {
  std::vector<float> signal(std::min({source.steps, most_steps, most_values / source.columns()}));
  const Index column = source.columns() / 2;
  if (!signal.empty())
    data.read_signal(source.kind, {0, std::ssize(signal)}, {column, column + 1}, signal);
  return signal;
}

}  // namespace

double highest_frequency(const Grid& grid, double speed) {
  double spacing = 0;
  for (const Axis& axis : grid.axes) {
    if (axis.points > 1) spacing = std::max<double>(spacing, axis.spacing);
  }
  return spacing > 0 ? speed / (2 * spacing) : HUGE_VAL;
}

double energy_share_above(std::span<const float> signal, double cutoff) {
  const double energy = correlation(signal, 0);
  if (energy == 0 || cutoff >= 0.5) return 0;
  // The power spectrum is the transform of the autocorrelation, and is integrated term by term.
  double below = 2 * cutoff * energy;
  for (std::size_t lag = 1; lag < signal.size(); ++lag) {
    const double phase = pi * static_cast<double>(lag);
    below += 2 * correlation(signal, lag) * std::sin(2 * cutoff * phase) / phase;
  }
  return 1 - below / energy;
}

double sampled_share_above(const Source& source, ProblemData& data, double cutoff) {
  std::vector<float> signal = start_of_signal(source, data);
  const bool cut = std::ssize(signal) < source.steps;
  if (cut && std::ssize(signal) < fewest_steps) return 0;
  if (cut) {
    const double energy = correlation(signal, 0);
    fade(signal);
    if (correlation(signal, 0) < energy / 4) return 0;
  }
  return energy_share_above(signal, cutoff);
}

void warn_of_unresolved_signals(const Problem& problem, ProblemData& data, std::string_view name,
                                double speed, std::vector<std::string>& warnings) {
  constexpr double most_unresolved_energy = 0.1;
  const double limit = highest_frequency(problem.grid, speed);
  for (const Source& source : problem.sources) {
    // That is how an elastic file holds an initial pressure.
    if (is_stress(driven_by(source.kind)) && source.steps <= 2) continue;
    const double share = sampled_share_above(source, data, limit * problem.dt);
    if (share <= most_unresolved_energy) continue;
    warnings.push_back(
        formatted("{} has {:.0f}% of its energy above {:.4g} MHz, the most that the "
                  "grid resolves where {} is {:.5g} m/s; refine the grid or filter the signal",
                  setting("signal", name_of(source.kind)), 100 * share, limit / 1e6, name, speed));
  }
}

}  // namespace sonotile::core

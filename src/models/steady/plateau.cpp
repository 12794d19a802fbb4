#include "models/steady/plateau.hpp"

#include <algorithm>
#include <cmath>

namespace sonotile::core::steady {
namespace {

// As shares of a signal's largest amplitude:
/// Less counts as silence.
constexpr float quiet = 0.05F;
/// What a steady period may hold beside its tone, and by how much it may differ from the one
/// before.
constexpr float wobble = 2e-3F;
/// By how much the amplitude may drift along a plateau.
constexpr float drift = 1e-2F;

float loudest(std::span<const PeriodFit> periods) {
  return periods.empty() ? 0 : std::ranges::max(periods, {}, &PeriodFit::size).size();
}

/// The runs of two periods or more that agree.
std::vector<Range> steady_runs(std::span<const PeriodFit> periods, float scale) {
  std::vector<Range> runs;
  for (Index begin = 0, end = 0; begin < std::ssize(periods); begin = std::max(end, begin + 1)) {
    const auto agrees = [&](Index i) {
      return periods[i].rest <= wobble * scale &&
             std::abs(periods[i].phasor - periods[std::max(begin, i - 1)].phasor) <=
                 wobble * scale &&
             std::abs(std::abs(periods[i].phasor) - std::abs(periods[begin].phasor)) <=
                 drift * scale;
    };
    end = begin;
    while (end < std::ssize(periods) && agrees(end)) ++end;
    if (end - begin >= 2) runs.push_back({begin, end});
  }
  return runs;
}

/// Whether the periods hold more than one plateau and its edges.
bool changes(std::span<const PeriodFit> periods, std::span<const Range> runs,
             std::complex<float> plateau, float scale) {
  const auto is_silent = [&](const PeriodFit& period) { return period.size() < quiet * scale; };
  // An edge makes one such period.
  const auto is_another_tone = [&](const PeriodFit& period) {
    return period.rest > std::max(std::abs(period.phasor), scale / 4);
  };
  // Overlapping elements that start at different times make shorter ones.
  const auto is_another_plateau = [&](Range run) {
    return run.size() >= 6 && std::abs(periods[run.begin].phasor - plateau) > quiet * scale;
  };
  return std::ranges::any_of(periods, is_silent) ||
         std::ranges::count_if(periods, is_another_tone) >= 4 ||
         std::ranges::any_of(runs, is_another_plateau);
}

}  // namespace

std::vector<PeriodFit> fit_period(std::span<const float> values, Range steps,
                                  double phase_per_step) {
  const std::size_t columns = values.size() / steps.size();
  std::vector<std::complex<double>> sums(columns);
  std::vector<double> energies(columns);
  // The tone and its mirror image overlap, unless the steps are a whole period.
  std::complex<double> overlap;
  const float* value = values.data();
  for (Index step = steps.begin; step < steps.end; ++step) {
    const std::complex<double> wave = std::polar(1.0, -phase_per_step * static_cast<double>(step));
    overlap += wave * wave;
    for (std::size_t column = 0; column < columns; ++column, ++value) {
      sums[column] += wave * double{*value};
      energies[column] += double{*value} * *value;
    }
  }
  const auto count = static_cast<double>(steps.size());
  std::vector<PeriodFit> fits(columns);
  std::ranges::transform(
      sums, energies, fits.begin(), [&](std::complex<double> sum, double energy) {
        const std::complex<double> phasor =
            2.0 * (count * sum - overlap * std::conj(sum)) / (count * count - std::norm(overlap));
        const double unexplained = std::max(0.0, energy - (phasor * std::conj(sum)).real());
        return PeriodFit{std::complex<float>(phasor),
                         static_cast<float>(std::sqrt(2 * unexplained / count))};
      });
  return fits;
}

std::optional<Plateau> find_plateau(std::span<const PeriodFit> periods) {
  constexpr Index fitted_periods = 4;
  const float scale = loudest(periods);
  if (scale == 0) return Plateau{};
  Range sounding{0, std::ssize(periods)};
  while (periods[sounding.begin].size() < quiet * scale) ++sounding.begin;
  while (periods[sounding.end - 1].size() < quiet * scale) --sounding.end;
  periods = periods.subspan(sounding.begin, sounding.size());

  const std::vector<Range> runs = steady_runs(periods, scale);
  if (runs.empty()) return std::nullopt;
  const Index longest = std::ranges::max(runs, {}, &Range::size).size();
  Range run = *std::ranges::find_if(runs.rbegin(), runs.rend(),
                                    [&](Range own) { return 2 * own.size() >= longest; });
  // What follows may be a ramp, or the end of another element's burst, but not more than that.
  if (std::ssize(periods) - run.end > run.size() + 1) return std::nullopt;

  // Its last period may have begun to fade.
  if (run.size() > 2) --run.end;
  run.begin = std::max(run.begin, run.end - fitted_periods);
  std::complex<float> sum;
  for (const PeriodFit& period : periods.subspan(run.begin, run.size())) sum += period.phasor;
  sum /= static_cast<float>(run.size());
  return Plateau{sum, sounding, changes(periods, runs, sum, scale)};
}

std::complex<double> phase_slip(std::span<const PeriodFit> periods, double gate) {
  const float scale = loudest(periods);
  std::complex<double> sum;
  for (std::size_t i = 1; i < periods.size(); ++i) {
    const std::complex<double> own = periods[i].phasor;
    const std::complex<double> before = periods[i - 1].phasor;
    const double most = gate * std::abs(own);
    if (std::abs(own) < quiet * scale || std::abs(own - before) > most) continue;
    if (std::max(periods[i].rest, periods[i - 1].rest) <= most) sum += own * std::conj(before);
  }
  return sum;
}

}  // namespace sonotile::core::steady

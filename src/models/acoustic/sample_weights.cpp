#include "models/acoustic/sample_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "models/acoustic/settling.hpp"

namespace sonotile::core::acoustic {
namespace {

/// Rounding errors of 1e-6 then stay well under 1e-3.
constexpr double most_amplification = 100;
constexpr double most_harmonics_in_means = 128;

Range sampled_steps(const Problem& problem, const Recording& recording) {
  return {recording.first_steady_step, problem.steps};
}

double phase_per_step(const Problem& problem, const Recording& recording) {
  if (2 * recording.harmonics * recording.frequency * problem.dt >= 1) {
    throw Error(
        "{} is {:g}, which with {} {} reaches {:g} Hz; with dt = {:g} s it must stay below "
        "{:g} Hz",
        setting("frequency"), recording.frequency, setting("harmonics"), recording.harmonics,
        recording.frequency * recording.harmonics, problem.dt, 0.5 / problem.dt);
  }
  return 2 * std::numbers::pi * recording.frequency * problem.dt;
}

double steps_per_period(const Problem& problem, const Recording& recording) {
  return 1 / (recording.frequency * problem.dt);
}

[[noreturn]] void refuse_window(const Problem& problem, const Recording& recording) {
  throw Error(
      "the {} sampled steps are too few for {} of {:g} (in Hz), whose period is {:.4g} steps; {}, "
      "to sample a period or more",
      sampled_steps(problem, recording).size(), setting("frequency"), recording.frequency,
      steps_per_period(problem, recording),
      recording.first_step > 0 ? "lower " + setting("start") : "raise " + setting("steps"));
}

/// Fits every harmonic, whether or not it is asked for, so that none leaks into another.
HarmonicFit fit_of_all_harmonics(const Problem& problem, const Recording& recording, Range steps) {
  const double harmonics = std::min(steps_per_period(problem, recording), most_harmonics_in_means);
  return {steps, phase_per_step(problem, recording), static_cast<int>(harmonics), true};
}

/// With no frequency, this is the plain mean.
HarmonicFit fit_for_means(const Problem& problem, const Recording& recording) {
  const Range steps = sampled_steps(problem, recording);
  if (!recording.has_means() || recording.frequency == 0) return {steps, 0, 0, false};
  if (static_cast<double>(steps.size() + 1) <= steps_per_period(problem, recording))
    refuse_window(problem, recording);
  return fit_of_all_harmonics(problem, recording, steps);
}

HarmonicFit fit_for_tones(const Problem& problem, const Recording& recording) {
  HarmonicFit fit(sampled_steps(problem, recording), phase_per_step(problem, recording),
                  recording.harmonics, false);
  if (fit.amplification() > most_amplification) refuse_window(problem, recording);
  return fit;
}

}  // namespace

Index start_of_last_periods(const Problem& problem, double frequency) {
  const double steps = std::round(4 / (frequency * problem.dt));
  return static_cast<Index>(
      std::max(0.0, static_cast<double>(problem.steps) - std::max(1.0, steps)));
}

SampleWeights::SampleWeights(const Problem& problem, const Recording& recording)
    : window_(sampled_steps(problem, recording)),
      averaged_(window_),
      harmonics_(recording.harmonics),
      mean_(fit_for_means(problem, recording)) {
  // Means lag by two steps, and nothing precedes an initial pressure.
  if (problem.initial_pressure) averaged_.begin = std::max<Index>(averaged_.begin, 2);
  if (recording.has_tones()) tones_ = fit_for_tones(problem, recording);
  if (const auto windows = settling_windows(problem, recording)) {
    for (const Range steps : {windows->early, windows->late}) {
      witness_fits_.push_back({steps, fit_of_all_harmonics(problem, recording, steps)});
    }
  }
}

int SampleWeights::count(const Recording& recording) {
  const int per_harmonic = (recording.has_tones() ? 2 : 0) +
                           (recording.needs_settled_wave() ? witness_sums_per_harmonic : 0);
  return recording.has_tones() || recording.has_means() ? 1 + per_harmonic * recording.harmonics
                                                        : 0;
}

void SampleWeights::fill(Index step, std::span<float> weights) const {
  if (weights.empty()) return;
  auto next = weights.begin();
  *next++ = averaged_.contains(step) ? static_cast<float>(mean_.weight(0, step).real()) : 0;
  const auto put = [&](const HarmonicFit& fit, Range steps, int harmonic) {
    const std::complex<double> weight = steps.contains(step) ? 2.0 * fit.weight(harmonic, step) : 0;
    *next++ = static_cast<float>(weight.real());
    *next++ = static_cast<float>(weight.imag());
  };
  for (int harmonic = 1; tones_ && harmonic <= harmonics_; ++harmonic)
    put(*tones_, window_, harmonic);
  for (int harmonic = 1; harmonic <= harmonics_; ++harmonic) {
    for (const auto& [steps, fit] : witness_fits_) put(fit, steps, harmonic);
  }
}

}  // namespace sonotile::core::acoustic

#include "models/acoustic/advice/advice.hpp"

#include <cmath>

#include "base/error.hpp"
#include "models/acoustic/advice/dispersion.hpp"
#include "models/acoustic/advice/stability.hpp"
#include "models/common/resolution.hpp"
#include "models/common/source_spectrum.hpp"

namespace sonotile::core::acoustic {
namespace {

/// Within this of 1, tan(pi y / 2) exceeds 12.
constexpr double near_one = 0.05;

std::optional<std::string> power_near_one(const Problem& problem, const MediumExtremes& medium) {
  const float power = problem.medium.alpha_power;
  if (problem.medium.absorption != Absorption::power_law ||
      problem.medium.alpha_mode == AlphaMode::no_dispersion || medium.absorption.highest == 0 ||
      std::abs(power - 1) > near_one) {
    return std::nullopt;
  }
  return formatted(
      "alpha_power is {}, so near 1 that the dispersion term is huge; refit the absorption with a "
      "power of 1.1 or more, or give {}",
      power, setting("alpha_mode", "no_dispersion"));
}

std::optional<std::string> instability(const Problem& problem, const MediumExtremes& medium) {
  const Material worst{medium.speed.highest, medium.absorption.highest};
  if (is_stable(problem, worst, problem.dt)) return std::nullopt;
  if (const std::optional<double> dt = stability_limit(problem, worst, problem.dt)) {
    const bool absorption_at_fault = is_stable(problem, {worst.speed, 0}, problem.dt);
    return formatted(
        "dt is {:.3g} s, which is unstable where {} is {:.5g} m/s{}; {:.3g} s would be stable",
        problem.dt, setting("sound_speed"), worst.speed,
        absorption_at_fault ? formatted(" and alpha_coeff is {:.4g}", worst.absorption) : "",
        0.95 * *dt);
  }
  return formatted(
      "the dispersion of alpha_coeff {:.4g} with alpha_power {} is unstable at any dt; change one "
      "of them, or give {}",
      worst.absorption, problem.medium.alpha_power, setting("alpha_mode", "no_dispersion"));
}

std::vector<std::string> medium_warnings(const Problem& problem, const MediumExtremes& medium) {
  std::vector<std::string> warnings;
  for (const auto& warning : {power_near_one(problem, medium), instability(problem, medium)}) {
    if (warning) warnings.push_back(*warning);
  }
  return warnings;
}

/// Whether the fitted frequency is near a harmonic of `tone`, or the reverse, but slips against it.
bool just_misses(const Problem& problem, const Recording& recording, double tone) {
  const double ratio = recording.frequency / tone;
  const double meant = ratio >= 1 ? tone * std::round(ratio) : tone / std::round(1 / ratio);
  const double cycles = std::abs(recording.frequency - meant) * problem.dt *
                        static_cast<double>(problem.steps - recording.first_steady_step);
  // In the default window, this much would look like a wave that never settles. In a chosen one,
  // the limit is a loss of 1% of the amplitude.
  if (recording.first_step == 0) return cycles > 0.003;
  return recording.has_tones() && cycles > 0.078;
}

void refuse_other_frequency(const Problem& problem, const Recording& recording, ProblemData& data) {
  const auto refuse = [&](const std::string& remedy) {
    throw Error("{} is {:g} Hz, which no source's signal holds; {}", setting("frequency"),
                recording.frequency, remedy);
  };
  const std::optional<double> tone = single_tone(problem, data, false);
  if (tone && !problem.initial_pressure && just_misses(problem, recording, *tone) &&
      single_tone(problem, data, true)) {
    refuse(formatted("give the source's frequency, which is {:g} Hz", *tone));
  }
  if (sources_can_drive(problem, recording, data)) return;
  double strongest = 0;
  for (const Source& source : problem.sources) {
    strongest = std::max(strongest, dominant_frequency(problem, source, data));
  }
  if (strongest == 0) refuse("drive a source with that frequency");
  refuse(tone ? formatted("give the source's frequency, which is {:g} Hz", *tone)
              : formatted("give the source's frequency, which is about {:.3g} Hz", strongest));
}

}  // namespace

void refuse_misleading_run(const Problem& problem, const Recording& recording,
                           const MediumExtremes& medium, ProblemData& data) {
  if (!problem.medium.chose_alpha_mode) {
    if (const auto error = misstated_loss(problem, medium, data)) throw Error("{}", *error);
  }
  if (recording.frequency > 0) refuse_other_frequency(problem, recording, data);
}

std::string judge_unsettled_wave(const Recording& recording, const std::string& sign) {
  if (recording.first_step > 0) {
    return formatted("the wave has not settled: {}; raise {}, and {} if need be", sign,
                     setting("start"), setting("steps"));
  }
  throw Unsettled(
      "the wave has not settled, so it has no steady-state results: {}; raise {} and keep the "
      "source on, or choose a window with {}, a long one if the sources hold other tones too{}",
      sign, setting("steps"), setting("start"),
      recording.has_tones()
          ? ""
          : formatted(", or drop {} for the means of the whole run", setting("frequency")));
}

std::vector<std::string> warnings_about(const Problem& problem, const MediumExtremes& medium,
                                        ProblemData& data) {
  std::vector<std::string> warnings = medium_warnings(problem, medium);
  warn_of_unresolved_signals(problem, data, setting("sound_speed"), medium.speed.lowest, warnings);
  return warnings;
}

std::string divergence_cause(const Problem& problem, const MediumExtremes& medium) {
  if (const auto warnings = medium_warnings(problem, medium); !warnings.empty())
    return warnings.front();
  if (problem.medium.nonlinear) {
    return "the sources are too strong for the nonlinear equations, or dt too large for the "
           "medium's contrasts; lower the sources, or " +
           setting("dt");
  }
  return "dt is too large for the medium's contrasts or the PML, or a source is beyond the range "
         "of float32; try a smaller " +
         setting("dt");
}

}  // namespace sonotile::core::acoustic

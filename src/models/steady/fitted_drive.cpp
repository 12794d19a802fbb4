#include "models/steady/fitted_drive.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "models/common/source_spectrum.hpp"
#include "models/steady/plateau.hpp"

namespace sonotile::core::steady {
namespace {

/// In periods. A shorter signal that ends before the run does is a pulse.
constexpr Index shortest_burst = 8;

/// Reads a source's signals period by period, at one frequency.
class SignalFits {
 public:
  SignalFits(const Problem& problem, ProblemData& data, const Source& source, double frequency)
      : data_(data),
        source_(source),
        phase_per_step_(2 * std::numbers::pi * frequency * problem.dt),
        period_steps_(
            static_cast<Index>(std::clamp(std::round(1 / (frequency * problem.dt)), 4.0, 1e15))),
        periods_(std::min(source.steps, problem.steps) / period_steps_) {}

  [[nodiscard]] Index periods() const { return periods_; }
  [[nodiscard]] Index period_steps() const { return period_steps_; }

  /// Calls visit(column, its fits), in pieces of bounded memory, until `enough` says so after a
  /// piece.
  template <typename Visit, typename Enough>
  void each_column(const Visit& visit, const Enough& enough) const {
    const Index piece = std::max<Index>(1, (Index{1} << 19) / std::max(periods_, period_steps_));
    std::vector<float> values;
    std::vector<PeriodFit> fits;
    for (Index first = 0; first < source_.columns() && !enough(); first += piece) {
      const Range columns{first, std::min(source_.columns(), first + piece)};
      fits.resize(columns.size() * periods_);
      for (Index period = 0; period < periods_; ++period) {
        const Range steps{period * period_steps_, (period + 1) * period_steps_};
        values.resize(columns.size() * period_steps_);
        data_.read_signal(source_.kind, steps, columns, values);
        for (Index column = 0; const PeriodFit& fit : fit_period(values, steps, phase_per_step_)) {
          fits[column++ * periods_ + period] = fit;
        }
      }
      for (Index column = 0; column < columns.size(); ++column) {
        visit(first + column,
              std::span<const PeriodFit>(fits).subspan(column * periods_, periods_));
      }
    }
  }

 private:
  ProblemData& data_;
  const Source& source_;
  double phase_per_step_;
  Index period_steps_;
  Index periods_;
};

/// That of the first source which has one, or else 0.
double fitted_frequency(const Problem& problem, ProblemData& data) {
  for (const Source& source : problem.sources) {
    double frequency = dominant_frequency(problem, source, data);
    if (frequency == 0) continue;
    // The spectrum's peak is a little off. Ever stricter gates leave only the plateau to correct
    // it.
    for (const double gate : {0.3, 0.03, 3e-3, 3e-4}) {
      const SignalFits fits(problem, data, source, frequency);
      std::complex<double> slip;
      fits.each_column([&](Index /*column*/, auto periods) { slip += phase_slip(periods, gate); },
                       [&] { return slip != 0.0; });
      frequency += std::arg(slip) /
                   (2 * std::numbers::pi * static_cast<double>(fits.period_steps()) * problem.dt);
    }
    return frequency;
  }
  return 0;
}

/// A phasor for each column, or else why there is none.
struct ColumnPhasors {
  std::vector<std::complex<float>> phasors;
  std::string fault;
};

ColumnPhasors fit_columns(const Problem& problem, ProblemData& data, const Source& source,
                          double frequency) {
  const SignalFits fits(problem, data, source, frequency);
  if (fits.periods() < 2) return {.fault = "plays for fewer than two periods"};
  ColumnPhasors found{std::vector<std::complex<float>>(source.columns())};
  double total = 0;
  double changing = 0;
  double brief = 0;
  std::vector<double> sounding(fits.periods());
  const Index periods_of_run = problem.steps / fits.period_steps();
  float largest = 0;
  std::pair<float, Index> worst;
  fits.each_column(
      [&](Index column, std::span<const PeriodFit> periods) {
        const float size = std::ranges::max(periods, {}, &PeriodFit::size).size();
        const std::optional<Plateau> plateau = find_plateau(periods);
        largest = std::max(largest, size);
        const double energy = double{size} * size;
        total += energy;
        if (!plateau) {
          worst = std::max(worst, {size, column});
          return;
        }
        found.phasors[column] = plateau->phasor;
        const Range own = plateau->sounding;
        if (plateau->changes) changing += energy;
        if (own.size() < shortest_burst && own.end + 1 < periods_of_run) brief += energy;
        for (Index period = own.begin; period < own.end; ++period) sounding[period] += energy;
      },
      [] { return false; });
  // The far tails of an element's weights may be little more than rounding.
  if (worst.first > 1e-4F * largest) {
    found.fault = source.columns() == 1
                      ? "has no plateau"
                      : formatted("has no plateau at its point {}", worst.second + 1);
  } else if (changing > 0.01 * total) {
    found.fault = "pauses, or changes its level, phase or frequency";
  } else if (brief > total / 2) {
    found.fault = formatted("is a pulse of under {} periods", shortest_burst);
  } else if (std::ranges::max(sounding) < 0.75 * total) {
    found.fault = "plays at different times at its points";
  }
  return found;
}

/// k-Wave adds a row's values to the density, or to the velocity, during the step that ends half a
/// step or a whole one before the row's time. It gives its value to each axis's part of the
/// density.
Tone tone_of(const Problem& problem, ProblemData& data, const Source& source, double frequency,
             const std::vector<std::complex<float>>& columns) {
  const bool of_pressure = source.kind == SourceKind::pressure;
  const int axis = source.kind == SourceKind::transducer ? 0 : ordinal(source.kind);
  Tone tone{of_pressure ? Quantity::pressure : velocity_along(axis),
            source.mode == SourceMode::dirichlet, source.points.all()};
  const double steps_early = (of_pressure ? 0 : 0.5) + (tone.holds ? 0 : 0.5);
  const std::complex<double> factor =
      std::polar((of_pressure ? problem.grid.dimensions() : 1) / (tone.holds ? 1.0 : problem.dt),
                 2 * std::numbers::pi * frequency * problem.dt * steps_early);
  const std::vector<float> speeds =
      of_pressure && tone.holds ? values_at(problem, data, InputField::sound_speed, tone.points)
                                : std::vector<float>(tone.points.size(), 1);
  for (std::size_t i = 0; const double speed : speeds) {
    tone.phasors.emplace_back(factor * speed * speed *
                              std::complex<double>(columns[columns.size() > 1 ? i++ : 0]));
  }
  return tone;
}

}  // namespace

Drive fitted_drive(const Problem& problem, ProblemData& data, std::optional<double> frequency) {
  Drive drive{frequency ? *frequency : fitted_frequency(problem, data)};
  if (problem.sources.empty() || drive.frequency <= 0) {
    throw Error("the steady-state solver needs a source that plays a tone, and the input has none");
  }
  if (2 * drive.frequency * problem.dt >= 1) {
    throw Error("the frequency is {:g} Hz; with dt = {:g} s the signals hold less than {:g} Hz",
                drive.frequency, problem.dt, 0.5 / problem.dt);
  }
  for (const Source& source : problem.sources) {
    const ColumnPhasors found = fit_columns(problem, data, source, drive.frequency);
    if (found.fault.empty()) {
      drive.tones.push_back(tone_of(problem, data, source, drive.frequency, found.phasors));
      continue;
    }
    const double own = frequency ? fitted_frequency(problem, data) : 0;
    const bool fits_own = own > 0 && 2 * own * problem.dt < 1 &&
                          fit_columns(problem, data, source, own).fault.empty();
    throw Error("{} is not one steady tone of {:g} Hz: it {}; {}",
                setting("signal", name_of(source.kind)), drive.frequency, found.fault,
                fits_own ? formatted("give {} as the source's, which is {:.7g} Hz",
                                     setting("frequency"), own)
                         : "drive every source with one tone for several periods, or step in time");
  }
  return drive;
}

}  // namespace sonotile::core::steady

#include "advice/source_spectrum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "model/bulk.hpp"

namespace sonotile::core {
namespace {

using std::numbers::pi;

constexpr Index values_per_read = Index{1} << 20;

Index steps_used(const Problem& problem, const Source& source) {
  return std::min(source.steps, problem.steps);
}

/// Calls `visit` with each step and its values in `columns`.
template <typename Visit>
void each_row(const Source& source, ProblemData& data, Range steps, Range columns,
              const Visit& visit) {
  const Index piece = ceil_div(values_per_read, columns.size());
  std::vector<float> values;
  for (Index first = steps.begin; first < steps.end; first += piece) {
    const Range part{first, std::min(steps.end, first + piece)};
    values.resize(part.size() * columns.size());
    data.read_signal(source.kind, part, columns, values);
    for (Index step = part.begin; step < part.end; ++step) {
      visit(step, std::span(values).subspan((step - first) * columns.size(), columns.size()));
    }
  }
}

double energy_of(std::span<const float> signal) {
  return std::transform_reduce(signal.begin(), signal.end(), 0.0, std::plus(),
                               [](double value) { return value * value; });
}

std::vector<float> loudest_stretch_of(const Source& source, ProblemData& data, Index steps,
                                      Index column) {
  constexpr Index length = 4096;
  std::vector<float> loudest;
  std::vector<float> stretch(std::min(steps, length));
  for (Index end = 0; end < steps;) {
    end = std::min(steps, std::max(length, end + length / 2));
    data.read_signal(source.kind, {end - std::ssize(stretch), end}, {column, column + 1}, stretch);
    if (energy_of(stretch) > energy_of(loudest)) loudest = stretch;
  }
  return loudest;
}

/// From the middle point's signal or, if that is silent, the loudest point's. Empty for silence.
std::vector<float> loudest_stretch(const Problem& problem, const Source& source,
                                   ProblemData& data) {
  const Index steps = steps_used(problem, source);
  std::vector<float> stretch = loudest_stretch_of(source, data, steps, source.columns() / 2);
  if (!stretch.empty() || source.columns() == 1) return stretch;
  std::vector<float> peaks(source.columns());
  each_row(source, data, {0, steps}, {0, source.columns()}, [&](Index, std::span<const float> row) {
    std::ranges::transform(peaks, row, peaks.begin(),
                           [](float peak, float value) { return std::max(peak, std::abs(value)); });
  });
  return loudest_stretch_of(source, data, steps, std::ranges::max_element(peaks) - peaks.begin());
}

double power_at(std::span<const float> signal, double cycles_per_step) {
  const std::complex<double> turn = std::polar(1.0, 2 * pi * cycles_per_step);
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

double dominant_cycles_per_step(std::span<const float> signal) {
  constexpr Index refinement = 64;
  if (signal.empty()) return 0;
  const double spacing = 0.5 / static_cast<double>(signal.size());
  const double coarse = strongest(signal, 0, spacing, std::ssize(signal));
  if (coarse == 0) return 0;
  return strongest(signal, coarse - spacing, spacing / refinement, 2 * refinement);
}

/// A sine's differences are 2 sin(pi f) times as large as its values, if f is in cycles a sample.
struct Roughness {
  double values = 0;
  double differences = 0;

  void add(std::span<const float> samples) {
    values += energy_of(samples);
    for (std::size_t i = 1; i < samples.size(); ++i) {
      differences += std::pow(double{samples[i]} - samples[i - 1], 2);
    }
  }
  [[nodiscard]] double cycles_per_sample() const {
    return values > 0 ? std::asin(std::min(1.0, std::sqrt(differences / values) / 2)) / pi : 0;
  }
};

/// Judged along x, as if the pressure varied alike along every axis.
double initial_cycles_per_metre(const Problem& problem, ProblemData& data) {
  const Grid& grid = problem.grid;
  const Index length = grid.axes[0].points;
  const Index piece = ceil_div(values_per_read, length);
  Roughness roughness;
  for (Index first = 0; first < grid.rows(); first += piece) {
    const Range rows{first, std::min(grid.rows(), first + piece)};
    const std::vector<float> values = read_rows(problem, data, InputField::initial_pressure, rows);
    for (Index row = 0; row < rows.size(); ++row) {
      roughness.add(std::span(values).subspan(row * length, length));
    }
  }
  return roughness.cycles_per_sample() * std::sqrt(grid.dimensions()) / grid.axes[0].spacing;
}

/// Looks for one frequency in signals, by Welch's method with a Hann window.
class ToneSearch {
 public:
  /// With `squares`, it looks in the squares of the values.
  ToneSearch(const Problem& problem, const Source& source, double frequency, bool squares)
      : source_(source),
        steps_(steps_used(problem, source)),
        cycles_per_step_(frequency * problem.dt),
        length_(static_cast<Index>(
            std::min(static_cast<double>(steps_), std::ceil(segment_periods / cycles_per_step_)))),
        squares_(squares) {}

  [[nodiscard]] bool finds_it(ProblemData& data) const {
    constexpr Index columns_at_once = 1 << 16;
    const Index middle = source_.columns() / 2;
    if (spectra(data, steps_ - length_, {middle, middle + 1}).front().is_mostly_the_tone()) {
      return true;
    }
    for (Index first = 0; first < source_.columns(); first += columns_at_once) {
      const Range columns{first, std::min(source_.columns(), first + columns_at_once)};
      if (std::ranges::any_of(spectra(data, 0, columns),
                              [&](const Powers& powers) { return holds_the_tone(powers); })) {
        return true;
      }
    }
    return false;
  }

 private:
  /// A tone is then told from one that is 6% away.
  static constexpr double segment_periods = 32;
  /// In bins from the frequency: three that count as it, and two neighbours.
  static constexpr std::array offsets{0.0, -0.5, 0.5, -2.0, 2.0};

  /// Of one column. A pure tone has the same power at its own frequency as in total.
  struct Powers {
    double total = 0;
    std::array<double, offsets.size()> at{};

    [[nodiscard]] bool is_mostly_the_tone() const { return at[0] > total / 2; }
  };

  /// It must have a hundredth of the signal's amplitude, and be more than a neighbour's leakage.
  [[nodiscard]] bool holds_the_tone(const Powers& powers) const {
    const double own = std::max({powers.at[0], powers.at[1], powers.at[2]});
    const bool resolves_neighbours = static_cast<double>(length_) * cycles_per_step_ >= 4;
    return own > 1e-4 * powers.total &&
           (!resolves_neighbours || own > 0.03 * std::max(powers.at[3], powers.at[4]));
  }

  /// Sums over the segments from step `begin` on, which overlap by half.
  [[nodiscard]] std::vector<Powers> spectra(ProblemData& data, Index begin, Range columns) const {
    std::vector<Powers> powers(columns.size());
    for (;; begin += ceil_div<Index>(length_, 2)) {
      begin = std::min(begin, steps_ - length_);
      add_segment(data, begin, columns, powers);
      if (begin == steps_ - length_) return powers;
    }
  }

  void add_segment(ProblemData& data, Index begin, Range columns, std::span<Powers> powers) const {
    using Sums = std::array<std::complex<double>, offsets.size()>;
    std::vector<Sums> sums(powers.size());
    const auto length = static_cast<double>(length_);
    each_row(source_, data, {begin, begin + length_}, columns, [&](Index step, auto row) {
      const double time = static_cast<double>(step - begin) + 0.5;
      const double weight = 2 * std::pow(std::sin(pi * time / length), 2) / length;
      Sums waves;
      std::ranges::transform(offsets, waves.begin(), [&](double offset) {
        return std::polar(weight, 2 * pi * (cycles_per_step_ + offset / length) * time);
      });
      for (std::size_t column = 0; column < row.size(); ++column) {
        const double value = squares_ ? double{row[column]} * row[column] : row[column];
        powers[column].total += weight * value * value;
        for (std::size_t i = 0; i < waves.size(); ++i) sums[column][i] += waves[i] * value;
      }
    });
    for (std::size_t column = 0; column < sums.size(); ++column) {
      for (std::size_t i = 0; i < offsets.size(); ++i) {
        powers[column].at[i] += 2 * std::norm(sums[column][i]);
      }
    }
  }

  const Source& source_;
  Index steps_;
  double cycles_per_step_;
  Index length_;
  bool squares_;
};

}  // namespace

double dominant_frequency(const Problem& problem, const Source& source, ProblemData& data) {
  return dominant_cycles_per_step(loudest_stretch(problem, source, data)) / problem.dt;
}

std::vector<double> typical_frequencies(const Problem& problem, ProblemData& data, double speed) {
  std::vector<double> frequencies;
  for (const Source& source : problem.sources) {
    const std::vector<float> signal = loudest_stretch(problem, source, data);
    Roughness roughness;
    roughness.add(signal);
    const double dominant = dominant_cycles_per_step(signal);
    frequencies.push_back((dominant > 0 ? dominant : roughness.cycles_per_sample()) / problem.dt);
  }
  if (problem.initial_pressure) {
    frequencies.push_back(speed * initial_cycles_per_metre(problem, data));
  }
  std::erase(frequencies, 0);
  return frequencies;
}

bool sources_can_drive(const Problem& problem, const Recording& recording, ProblemData& data) {
  constexpr int highest_generated_harmonic = 10;
  // An initial pressure holds every frequency.
  if (problem.initial_pressure) return true;
  const auto held = [&](double frequency, bool squares = false) {
    return std::ranges::any_of(problem.sources, [&](const Source& source) {
      return ToneSearch(problem, source, frequency, squares).finds_it(data);
    });
  };
  for (int harmonic = 1; harmonic <= recording.harmonics; ++harmonic) {
    if (held(harmonic * recording.frequency)) return true;
  }
  if (!problem.medium.nonlinear) return false;

  // A nonlinear medium makes multiples of a tone, and sums and differences of two.
  for (int harmonic = 2; harmonic <= highest_generated_harmonic; ++harmonic) {
    if (held(recording.frequency / harmonic)) return true;
  }
  if (held(recording.frequency, true)) return true;
  // The two tones may also come from different points.
  return std::ranges::any_of(problem.sources, [&](const Source& source) {
    const double other = dominant_frequency(problem, source, data);
    return other > 0 &&
           (held(other + recording.frequency) ||
            (other != recording.frequency && held(std::abs(other - recording.frequency))));
  });
}

}  // namespace sonotile::core

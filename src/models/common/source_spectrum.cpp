#include "models/common/source_spectrum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "models/common/bulk.hpp"

namespace sonotile::core {
namespace {

using std::numbers::pi;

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

/// From the sums of the squares of a sine's values and of its differences, which are 2 sin(pi f)
/// times as large.
double cycles_per_sample(double values, double differences) {
  return values > 0 ? std::asin(std::min(1.0, std::sqrt(differences / values) / 2)) / pi : 0;
}

double squared_distance(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                               [](double x, double y) { return (x - y) * (x - y); });
}

double squared_differences(std::span<const float> samples) {
  return squared_distance(samples.subspan(1), samples);
}

double initial_cycles_per_metre(const Problem& problem, ProblemData& data) {
  const Grid& grid = problem.grid;
  const Index length = grid.axes[0].points;
  const Index height = grid.axes[1].points;
  const Index piece = ceil_div(values_per_read, length);
  // The last rows, as far back as a neighbour lies.
  const Index kept = grid.dimensions() == 3 ? height : 1;
  std::vector<float> earlier(kept * length);
  const auto slot = [&](Index row) {
    return std::span(earlier).subspan(row % kept * length, length);
  };
  double energy = 0;
  std::array<double, 3> differences{};
  for (Index first = 0; first < grid.rows(); first += piece) {
    const Range rows{first, std::min(grid.rows(), first + piece)};
    const std::vector<float> values = read_rows(problem, data, InputField::initial_pressure, rows);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const auto own = std::span(values).subspan((row - first) * length, length);
      energy += energy_of(own);
      differences[0] += squared_differences(own);
      if (row % height > 0) differences[1] += squared_distance(own, slot(row - 1));
      if (row >= height) differences[2] += squared_distance(own, slot(row));
      std::ranges::copy(own, slot(row).begin());
    }
  }
  double cycles = 0;
  for (int a = 0; a < grid.dimensions(); ++a) {
    cycles =
        std::hypot(cycles, cycles_per_sample(energy, differences.at(a)) / grid.axes.at(a).spacing);
  }
  return cycles;
}

/// The differences of a sine are a constant multiple of their own second differences, whatever its
/// amplitude, phase and offset. This fits that multiple.
class SineFit {
 public:
  void add(const Source& source, ProblemData& data, Range steps, Range columns) {
    std::vector<std::array<double, 3>> before(columns.size());
    each_row(source, data, steps, columns, [&](Index step, std::span<const float> row) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const auto [a, b, c] = before[i];
        before[i] = {b, c, row[i]};
        if (step < steps.begin + 3) continue;
        const double slope = c - b;
        const double bend = row[i] - a - 3 * slope;
        slopes_ += slope * slope;
        bends_ += bend * bend;
        products_ += slope * bend;
      }
    });
  }

  /// False once a thousandth of the amplitude belongs to no single sine.
  [[nodiscard]] bool may_be_one_sine() const {
    return products_ * products_ >= (1 - 1e-6) * slopes_ * bends_;
  }
  [[nodiscard]] double cycles_per_step() const {
    return cycles_per_sample(slopes_, std::max(0.0, -products_));
  }

 private:
  double slopes_ = 0;
  double bends_ = 0;
  double products_ = 0;
};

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
    if (signal.empty()) continue;
    const double dominant = dominant_cycles_per_step(signal);
    // A signal rises from 0 before its first step.
    const double differences = squared_differences(signal) + double{signal[0]} * signal[0];
    frequencies.push_back(
        (dominant > 0 ? dominant : cycles_per_sample(energy_of(signal), differences)) / problem.dt);
  }
  if (problem.initial_pressure) {
    frequencies.push_back(speed * initial_cycles_per_metre(problem, data));
  }
  std::erase(frequencies, 0);
  return frequencies;
}

std::optional<double> single_tone(const Problem& problem, ProblemData& data, bool all_points) {
  constexpr Index most_steps = 1024;
  SineFit fit;
  for (const Source& source : problem.sources) {
    // The first half holds the ramp.
    const Index end = steps_used(problem, source);
    const Range steps{std::max(end / 2, end - most_steps), end};
    const Index middle = source.columns() / 2;
    fit.add(source, data, steps,
            all_points ? Range{0, source.columns()} : Range{middle, middle + 1});
    if (!fit.may_be_one_sine()) return std::nullopt;
  }
  return fit.cycles_per_step() > 0 ? std::optional(fit.cycles_per_step() / problem.dt)
                                   : std::nullopt;
}

bool sources_can_drive(const Problem& problem, const Recording& recording, ProblemData& data) {
  constexpr int highest_generated_harmonic = 10;
  // An initial pressure holds every frequency.
  if (problem.initial_pressure && !is_all_zero(problem, data, InputField::initial_pressure, 0, 1)) {
    return true;
  }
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

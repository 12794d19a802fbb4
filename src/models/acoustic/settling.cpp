#include "models/acoustic/settling.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "base/text.hpp"

namespace sonotile::core::acoustic {
namespace {

constexpr Index most_witnesses_of_a_kind = 2048;
/// Of the largest amplitude: the most by which the two fits may differ.
constexpr double most_drift = 0.01;
/// Of the largest amplitude. The wave may not have reached a sensor that hears less than this.
constexpr double faint = 0.02;
/// Of the grid's largest amplitude. A change above this is a wave front that is still travelling.
constexpr double least_front = 0.1;
/// The most by which the amplitudes may grow or fade if they keep their pace for another whole run.
/// A resonance that passes this is within 3% of its end.
constexpr double most_trend = 0.1;

/// The fractional part of `number` times an irrational `stride` spreads evenly, and never falls in
/// step with the rows of a grid or a mask.
Index scattered(Index number, double stride, Index count) {
  const double share = std::fmod(0.5 + static_cast<double>(number) * stride, 1);
  return std::min(count - 1, static_cast<Index>(share * static_cast<double>(count)));
}

Index position_of(const Grid& grid, const std::array<Index, 3>& point) {
  return point[0] + grid.axes[0].points * (point[1] + grid.axes[1].points * point[2]);
}

void add_sensors(const Problem& problem, std::vector<Witness>& witnesses) {
  const SensorMask& mask = problem.sensors;
  std::vector<Index> numbers;
  for (Index i = 0; i < std::min(mask.size(), most_witnesses_of_a_kind); ++i) {
    const bool all = mask.size() <= most_witnesses_of_a_kind;
    numbers.push_back(all ? i : scattered(i, 0.6180339887498949, mask.size()));
  }
  std::ranges::sort(numbers);
  auto cuboid = mask.cuboids.begin();
  Index passed = 0;
  for (const Index number : numbers) {
    if (mask.elements) {
      // An element's heaviest point stands for it.
      const auto all = mask.elements->values.begin();
      const auto first = all + mask.elements->starts[number];
      const auto end = all + mask.elements->starts[number + 1];
      if (first == end) continue;
      witnesses.push_back({mask.elements->columns[std::max_element(first, end) - all], true});
      continue;
    }
    if (mask.cuboids.empty()) {
      witnesses.push_back({mask.points.at(number), true});
      continue;
    }
    while (number - passed >= cuboid->points()) passed += cuboid++->points();
    std::array<Index, 3> point{};
    for (Index axis = 0, rest = number - passed; axis < 3; ++axis) {
      const Range& extent = cuboid->extent.at(axis);
      point.at(axis) = extent.begin + rest % extent.size();
      rest /= extent.size();
    }
    witnesses.push_back({position_of(problem.grid, point), true});
  }
}

void add_grid_points(const Grid& grid, std::vector<Witness>& witnesses) {
  constexpr std::array strides{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
  for (Index i = 0; i < most_witnesses_of_a_kind; ++i) {
    std::array<Index, 3> point{};
    for (int a = 0; a < grid.dimensions(); ++a) {
      const Axis& axis = grid.axes.at(a);
      const Index inside = std::max<Index>(1, axis.points - axis.low_pml_size() - axis.pml_size);
      point.at(a) = axis.low_pml_size() + scattered(i, strides.at(a), inside);
    }
    witnesses.push_back({position_of(grid, point), false});
  }
}

/// What the sensors or the other witnesses have seen, in pascals.
struct Testimony {
  double largest_amplitude = 0;
  double smallest_amplitude = HUGE_VAL;
  double largest_change = 0;
  double early_power = 0;
  double late_power = 0;

  void hear(std::span<const double> sums) {
    double amplitude = 0;
    for (; !sums.empty(); sums = sums.subspan(witness_sums_per_harmonic)) {
      const std::complex early(sums[0], sums[1]);
      const std::complex late(sums[2], sums[3]);
      amplitude = std::max({amplitude, std::abs(early), std::abs(late)});
      largest_change = std::max(largest_change, std::abs(late - early));
      early_power += std::norm(early);
      late_power += std::norm(late);
    }
    largest_amplitude = std::max(largest_amplitude, amplitude);
    smallest_amplitude = std::min(smallest_amplitude, amplitude);
  }
  [[nodiscard]] bool settled() const { return largest_change <= most_drift * largest_amplitude; }
  [[nodiscard]] double percent_change() const { return 100 * largest_change / largest_amplitude; }
  /// The share by which all amplitudes together have grown or faded. Beats cancel in it.
  [[nodiscard]] double trend() const {
    return late_power > 0 ? std::abs(late_power - early_power) / (2 * late_power) : 0;
  }
};

bool can_echo(const Problem& problem) {
  return !problem.medium.uniform_value(InputField::sound_speed) ||
         !problem.medium.uniform_value(InputField::density) ||
         std::ranges::all_of(std::span(problem.grid.axes).first(problem.grid.dimensions()),
                             [](const Axis& axis) { return axis.pml_size == 0; });
}

}  // namespace

std::vector<Witness> choose_witnesses(const Problem& problem, const Recording& recording) {
  std::vector<Witness> witnesses;
  if (!settling_windows(problem, recording)) return witnesses;
  if (recording.has_means() || recording.pressure.has(Measure::amplitude)) {
    add_sensors(problem, witnesses);
  }
  add_grid_points(problem.grid, witnesses);
  std::ranges::sort(witnesses);
  witnesses.erase(std::ranges::unique(witnesses).begin(), witnesses.end());
  return witnesses;
}

Index witness_bytes(const Recording& recording) {
  if (!recording.needs_settled_wave()) return 0;
  const Index sums = Index{witness_sums_per_harmonic} * recording.harmonics;
  return 2 * most_witnesses_of_a_kind * (Index{sizeof(Index)} + Index{sizeof(double)} * sums);
}

std::optional<SettlingWindows> settling_windows(const Problem& problem,
                                                const Recording& recording) {
  if (!recording.needs_settled_wave()) return std::nullopt;
  // The margin keeps the rounding of dt from adding a step to a whole period.
  const double period = std::ceil(1 / (recording.frequency * problem.dt) - 1e-3);
  if (2 * period > static_cast<double>(problem.steps)) return std::nullopt;
  const Index length =
      std::max(static_cast<Index>(period), (problem.steps - recording.first_steady_step) / 2);
  const Index middle = problem.steps - length;
  return SettlingWindows{{middle - length, middle}, {middle, problem.steps}};
}

std::optional<std::string> sign_of_unsettled_wave(const Problem& problem,
                                                  const Recording& recording,
                                                  std::span<const double> sums) {
  if (!recording.needs_settled_wave()) return std::nullopt;
  const std::optional<SettlingWindows> windows = settling_windows(problem, recording);
  if (!windows) return "the run is shorter than two periods";

  Testimony sensors;
  Testimony grid;
  const int width = witness_sums_per_harmonic * recording.harmonics;
  for (const Witness& witness : choose_witnesses(problem, recording)) {
    (witness.is_sensor ? sensors : grid).hear(sums.first(width));
    sums = sums.subspan(width);
  }
  const auto change = [&](const Testimony& testimony, std::string_view where) {
    return formatted("from step {} on, it still changes by {:.2g}% of its peak {}",
                     windows->early.begin + 1, testimony.percent_change(), where);
  };
  if (!sensors.settled()) return change(sensors, "at the sensors");
  const bool whole_grid = recording.pressure.has(Measure::amplitude_all);
  const double trend = whole_grid ? grid.trend() : std::min(grid.trend(), sensors.trend());
  const auto windows_in_run =
      static_cast<double>(problem.steps) / static_cast<double>(windows->late.size());
  if (whole_grid && !grid.settled()) return change(grid, "on the grid");
  if (trend * windows_in_run > most_trend) {
    return formatted("it changes by {:.2g}% in every {} steps, as a resonance does while it fills",
                     100 * trend, windows->late.size());
  }
  if (grid.settled()) return std::nullopt;
  if (can_echo(problem) && grid.largest_change > least_front * grid.largest_amplitude) {
    return change(grid, "on the grid, so an echo may yet reach the sensors");
  }
  const double loudest = std::max(sensors.largest_amplitude, grid.largest_amplitude);
  if (sensors.smallest_amplitude >= faint * loudest) return std::nullopt;
  return change(grid, "on the grid, and has hardly reached some sensors");
}

}  // namespace sonotile::core::acoustic

#pragma once

#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "models/common/problem.hpp"

namespace sonotile::core {

/// What is kept of a quantity.
enum class Measure : std::uint8_t {
  // A series for each sensor.
  raw,
  non_staggered_raw,
  // A value for each sensor.
  rms,
  max,
  min,
  amplitude,
  phase,
  /// Of a velocity.
  intensity,
  /// Of the pressure.
  heating,
  // A value for each grid point.
  max_all,
  min_all,
  amplitude_all,
  phase_all,
  final,
};
inline constexpr int measure_count = 14;

constexpr bool is_series(Measure measure) { return measure < Measure::rms; }
constexpr bool is_whole_grid(Measure measure) { return measure >= Measure::max_all; }
/// Whether there is a result for each harmonic.
constexpr bool is_tone(Measure measure) {
  return measure == Measure::amplitude || measure == Measure::phase ||
         measure == Measure::amplitude_all || measure == Measure::phase_all;
}

constexpr bool is_steady(Measure measure) {
  return is_tone(measure) || measure == Measure::intensity || measure == Measure::heating;
}

class Measures {
 public:
  void add(Measure measure) { bits_.set(static_cast<std::size_t>(measure)); }
  void remove(Measure measure) { bits_.reset(static_cast<std::size_t>(measure)); }
  [[nodiscard]] bool has(Measure measure) const {
    return bits_.test(static_cast<std::size_t>(measure));
  }
  [[nodiscard]] bool any() const { return bits_.any(); }
  [[nodiscard]] bool any_of(std::initializer_list<Measure> measures) const;
  [[nodiscard]] bool any_at_sensors() const;

  bool operator==(const Measures&) const = default;

 private:
  std::bitset<measure_count> bits_;
};

/// One dataset of the output, or one group of cuboids.
struct Result {
  Quantity quantity = Quantity::pressure;
  Measure measure = Measure::raw;
  int harmonic = 1;

  bool operator==(const Result&) const = default;
};

/// What the output flags ask for.
struct Recording {
  Measures pressure;
  Measures velocity;
  /// Only a solid has stresses, and only the library asks for them.
  Measures stress;
  /// The first step that is sampled.
  Index first_step = 0;
  /// The first step of the amplitudes, phases and means. It is later than `first_step` if there is
  /// a frequency and the user has chosen no window.
  Index first_steady_step = 0;
  /// Whether the run continues sums that a checkpoint of commit 5d8bce8 began. Those take the
  /// heating as -div(I), and have no witnesses to say whether the wave has settled.
  bool continues_older_sums = false;
  bool copy_sensor_mask = false;
  /// In Hz. 0 if it is not known, or no result depends on it.
  double frequency = 0;
  int harmonics = 1;

  [[nodiscard]] static constexpr Measures Recording::* measures_of(Quantity quantity) {
    if (quantity == Quantity::pressure) return &Recording::pressure;
    return is_stress(quantity) ? &Recording::stress : &Recording::velocity;
  }
  [[nodiscard]] bool has(Result result) const {
    return (this->*measures_of(result.quantity)).has(result.measure);
  }
  [[nodiscard]] bool any_at_sensors() const {
    return pressure.any_at_sensors() || velocity.any_at_sensors() || stress.any_at_sensors();
  }
  [[nodiscard]] bool has_tones() const {
    return pressure.any_of({Measure::amplitude, Measure::amplitude_all});
  }
  [[nodiscard]] bool has_means() const {
    return velocity.has(Measure::intensity) || pressure.has(Measure::heating);
  }
  [[nodiscard]] bool needs_settled_wave() const { return frequency > 0 && !continues_older_sums; }
  /// Whether a mean needs the pressure, and the velocities at its points.
  [[nodiscard]] bool averages_flux() const {
    return velocity.has(Measure::intensity) || (has_means() && continues_older_sums);
  }
  /// Whether the heating comes from the part of the pressure that absorption adds.
  [[nodiscard]] bool averages_loss() const {
    return pressure.has(Measure::heating) && !continues_older_sums;
  }

  bool operator==(const Recording&) const = default;
};

/// As in "ux_max_all".
[[nodiscard]] std::string name_of(Result result);
/// Without the axes, as in "u_max_all".
[[nodiscard]] std::string family_of(Result result);
/// The flags that ask for the recording, in one fixed order.
[[nodiscard]] std::string spell_recording(const Recording& recording);

/// The results that `recording` asks for: all, or those with some kinds of measure.
[[nodiscard]] std::vector<Result> all_results(const Grid& grid, const Recording& recording);
[[nodiscard]] std::vector<Result> results_of(const Grid& grid, const Recording& recording,
                                             std::initializer_list<Measure> measures);
[[nodiscard]] std::vector<Result> series_results(const Grid& grid, const Recording& recording);
[[nodiscard]] std::vector<Result> summary_results(const Grid& grid, const Recording& recording);
[[nodiscard]] std::vector<Result> field_results(const Grid& grid, const Recording& recording);
/// The whole-grid results that are built up from step to step.
[[nodiscard]] std::vector<Result> accumulated_results(const Grid& grid, const Recording& recording);

}  // namespace sonotile::core

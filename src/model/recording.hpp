#pragma once

#include <bitset>
#include <cstdint>

#include "model/problem.hpp"

namespace sonotile {

/// What is kept of a quantity.
enum class Measure : std::uint8_t {
  // A series for each sensor.
  raw,
  non_staggered_raw,
  // A value for each sensor.
  rms,
  max,
  min,
  // A value for each grid point.
  max_all,
  min_all,
  final,
};
inline constexpr int measure_count = 8;

class Measures {
 public:
  void add(Measure measure) { bits_.set(static_cast<std::size_t>(measure)); }
  [[nodiscard]] bool has(Measure measure) const {
    return bits_.test(static_cast<std::size_t>(measure));
  }
  [[nodiscard]] bool any() const { return bits_.any(); }

 private:
  std::bitset<measure_count> bits_;
};

/// One dataset of the output, or one group of cuboids.
struct Result {
  Quantity quantity = Quantity::pressure;
  Measure measure = Measure::raw;

  bool operator==(const Result&) const = default;
};

/// What the output flags ask for.
struct Recording {
  Measures pressure;
  Measures velocity;
  Index first_step = 0;
  bool copy_sensor_mask = false;

  [[nodiscard]] bool has(Result result) const {
    return (result.quantity == Quantity::pressure ? pressure : velocity).has(result.measure);
  }
};

}  // namespace sonotile

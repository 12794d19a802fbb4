#pragma once

#include "engine/slab_view.hpp"
#include "models/common/kinds.hpp"

// What the kernels of any wave know of elements and sensors.

namespace sonotile::core {

/// The elements that overlap at point i of a source are entries starts[i] to starts[i + 1].
struct SpreadView {
  Index points = 0;
  const Index* starts = nullptr;
  const int* elements = nullptr;
  const float* weights = nullptr;
  /// Each point's value in this step. Null if the source has no elements in this slab.
  float* values = nullptr;

  /// What the elements' signals add up to at a point.
  [[nodiscard]] SONOTILE_INLINE float sum(const float* signals, Index point) const {
    float total = 0;
    for (Index entry = starts[point]; entry < starts[point + 1]; ++entry) {
      total += weights[entry] * signals[elements[entry]];
    }
    return total;
  }
};

/// What is kept of one quantity at the sensors.
struct ChannelView {
  /// Where its series begins in Frame::samples, or -1.
  Index first_sample = -1;
  double* sum_of_squares = nullptr;
  float* max = nullptr;
  float* min = nullptr;

  [[nodiscard]] constexpr bool wanted() const {
    return first_sample >= 0 || sum_of_squares || max || min;
  }
};

struct SensorPlaces {
  Index count = 0;
  const Index* positions = nullptr;
  /// If given, each sensor is a part of an element, laid out as in ElementParts.
  const float* weights = nullptr;
};

SONOTILE_INLINE void record(const ChannelView& channel, const Frame& frame, Index sensor,
                            float value) {
  if (channel.first_sample >= 0) frame.samples[channel.first_sample + sensor] = value;
  if (channel.sum_of_squares) channel.sum_of_squares[sensor] += double{value} * value;
  if (channel.max && value > channel.max[sensor]) channel.max[sensor] = value;
  if (channel.min && value < channel.min[sensor]) channel.min[sensor] = value;
}

/// What a sensor gets of a field, whose value at a position is `at(position)`.
template <typename At>
SONOTILE_INLINE float sensed(bool of_elements, const SensorPlaces& sensors, Index sensor,
                             const At& at) {
  if (!of_elements) return at(sensors.positions[sensor]);
  float sum = 0;
  SONOTILE_UNROLL
  for (int term = 0; term < terms_per_part; ++term) {
    const Index entry = term * sensors.count + sensor;
    sum += sensors.weights[entry] * at(sensors.positions[entry]);
  }
  return sum;
}

}  // namespace sonotile::core

#include "api/signal_feed.hpp"

#include <algorithm>

#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "api/windowed_sinc.hpp"

namespace sonotile::api {
namespace {

/// Within 1e-4 down to four steps a period.
constexpr Index delay_reach = 8;
const SincTable& delay_kernel() {
  static const SincTable table({delay_reach, 10});
  return table;
}

}  // namespace

SignalFeed::SignalFeed(std::string_view name, const Field& signal, const Playback& playback,
                       Index elements, double dt)
    : signal_(signal.on_host()) {
  const std::vector<Index>& shape = signal.shape();
  if (shape.size() == 2) rows_ = shape[0];
  if (shape.empty() || shape.size() > 2 || (rows_ != 1 && rows_ != elements)) {
    refuse("{} has the shape {}; it must be (steps) or ({}, steps)", name, spelled(shape),
           elements);
  }
  require(core::Bound::finite, name, signal_);
  require_one_each("delays", playback.delays, elements);
  require_one_each("weights", playback.weights, elements);
  steps_ = length_ = shape.back();
  const bool alike = rows_ == 1 && playback.delays.empty() && playback.weights.empty();
  gains_.assign(alike ? 1 : elements, 1);
  std::ranges::copy(playback.weights, gains_.begin());
  if (!playback.delays.empty()) set_delays(playback.delays, dt);
}

void SignalFeed::set_delays(const std::vector<double>& delays, double dt) {
  bool all_whole = true;
  for (const double delay : delays) {
    const double steps = snapped(std::min(delay / dt, 1e12));
    if (steps < 0) refuse("delays holds {:g} s; a delay cannot be negative", delay);
    shifts_.push_back(static_cast<Index>(steps));
    const double fraction = steps - std::floor(steps);
    all_whole = all_whole && fraction == 0;
    for (Index tap = 1 - delay_reach; tap <= delay_reach; ++tap) {
      taps_.push_back(static_cast<float>(delay_kernel()(static_cast<double>(tap) - fraction)));
    }
  }
  if (all_whole) taps_.clear();
  steps_ += std::ranges::max(shifts_) + (all_whole ? 0 : delay_reach);
}

void SignalFeed::read(Index step, core::Range columns, float* values) const {
  const float* samples = signal_.data();
  for (Index column = columns.begin; column < columns.end; ++column) {
    const auto sample = [&, row = rows_ == 1 ? 0 : column](Index own_step) {
      return own_step >= 0 && own_step < length_ ? samples[own_step * rows_ + row] : 0.0F;
    };
    const Index own_step = step - (shifts_.empty() ? 0 : shifts_[column]);
    float value = taps_.empty() ? sample(own_step) : 0;
    for (Index tap = 0; !taps_.empty() && tap < 2 * delay_reach; ++tap) {
      value += taps_[2 * delay_reach * column + tap] * sample(own_step + delay_reach - 1 - tap);
    }
    *values++ = gains_[column] * value;
  }
}

}  // namespace sonotile::api

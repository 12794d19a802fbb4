#include "models/acoustic/accumulators.hpp"

#include <algorithm>
#include <cmath>

#include "models/common/wave_results.hpp"

namespace sonotile::core::acoustic {
namespace {

void make_polar(float* real, float* imaginary, Index count, Backend& backend, ThreadPool& pool) {
  std::vector<float> x = backend.downloaded(real, count);
  std::vector<float> y = backend.downloaded(imaginary, count);
  pool.for_pieces(count, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) {
      const float amplitude = std::hypot(x[i], y[i]);
      y[i] = std::atan2(y[i], x[i]);
      x[i] = amplitude;
    }
  });
  require_finite(x, "p_amp_all");
  backend.upload(real, x.data(), sizeof(float) * count);
  backend.upload(imaginary, y.data(), sizeof(float) * count);
}

}  // namespace

std::vector<float> summarise(Result result, Index samples, Backend& backend, const View& slab) {
  const SensorView& sensors = slab.sensors;
  if (sensors.count == 0) return {};
  const auto fetch = [&](const auto* values) { return backend.downloaded(values, sensors.count); };
  if (result.measure == Measure::max || result.measure == Measure::min)
    return fetch(running_extremes(result, sensors));

  std::vector<double> values;
  if (is_tone(result.measure)) {
    const auto part = [&](Measure measure) {
      return fetch(running_sums({result.quantity, measure, result.harmonic}, sensors));
    };
    values = part(Measure::amplitude);
    std::ranges::transform(values, part(Measure::phase), values.begin(), [&](double x, double y) {
      return result.measure == Measure::amplitude ? std::hypot(x, y) : std::atan2(y, x);
    });
  } else {
    values = fetch(running_sums(result, sensors));
  }
  if (result.measure == Measure::rms) {
    for (double& value : values) value = std::sqrt(value / static_cast<double>(samples));
  }
  return {values.begin(), values.end()};
}

std::vector<float> sums_of(Result result, Backend& backend, const View& slab) {
  if (slab.sensors.count == 0) return {};
  const auto sums = backend.downloaded(running_sums(result, slab.sensors), slab.sensors.count);
  return {sums.begin(), sums.end()};
}

std::vector<double> witness_sums(Backend& backend, const View& slab) {
  const WitnessView& witnesses = slab.witnesses;
  if (witnesses.count == 0) return {};
  return backend.downloaded(witnesses.sums, witnesses.count * witnesses.sums_each);
}

void conclude_tones(Backend& backend, const View& slab, ThreadPool& pool) {
  constexpr Index piece = Index{1} << 21;
  for (int part = 0; slab.tones != nullptr && part < slab.tone_parts; part += 2) {
    for (Index first = 0; first < slab.points; first += piece) {
      make_polar(slab.tone_field(part) + first, slab.tone_field(part + 1) + first,
                 std::min(piece, slab.points - first), backend, pool);
    }
  }
}

float* running_extremes(Result result, const SensorView& sensors) {
  const ChannelView& channel = sensors.channels[ordinal(result.quantity)];
  return result.measure == Measure::max ? channel.max : channel.min;
}

double* running_sums(Result result, const SensorView& sensors) {
  if (result.measure == Measure::intensity)
    return sensors.means.intensity[ordinal(result.quantity) - 1];
  if (result.measure == Measure::heating) return sensors.means.heating;
  if (is_tone(result.measure)) return sensors.tones + tone_part(result) * sensors.count;
  return sensors.channels[ordinal(result.quantity)].sum_of_squares;
}

float* accumulated_field(Result result, const View& slab) {
  if (result.measure == Measure::max_all) return slab.max_all[ordinal(result.quantity)];
  if (result.measure == Measure::min_all) return slab.min_all[ordinal(result.quantity)];
  return slab.tone_field(tone_part(result));
}

int tone_part(Result result) {
  const bool phase = result.measure == Measure::phase || result.measure == Measure::phase_all;
  return 2 * (result.harmonic - 1) + (phase ? 1 : 0);
}

}  // namespace sonotile::core::acoustic

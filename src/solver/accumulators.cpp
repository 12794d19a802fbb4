#include "solver/accumulators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/error.hpp"
#include "physics/settling.hpp"

namespace sonotile::core {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

void allocate_at_sensors(const Problem& problem, const Recording& recording, Backend& backend,
                         ShotArrays& arrays, SlabView& slab) {
  SensorView& sensors = slab.sensors;
  const Index count = sensors.count;
  for (const Result result : summary_results(problem.grid, recording)) {
    ChannelView& channel = sensors.channels[ordinal(result.quantity)];
    if (result.measure == Measure::rms) channel.sum_of_squares = arrays.add<double>(backend, count);
    if (result.measure == Measure::max) channel.max = arrays.add<float>(backend, count, -infinity);
    if (result.measure == Measure::min) channel.min = arrays.add<float>(backend, count, infinity);
    if (result.measure == Measure::heating)
      sensors.means.heating = arrays.add<double>(backend, count);
    if (result.measure == Measure::intensity) {
      sensors.means.intensity[ordinal(result.quantity) - 1] = arrays.add<double>(backend, count);
    }
  }
  if (recording.pressure.has(Measure::amplitude))
    sensors.tones = arrays.add<double>(backend, slab.tone_parts * count);
  for (int quantity = 0; recording.averages_flux() && quantity <= problem.grid.dimensions();
       ++quantity) {
    sensors.means.histories[quantity] = arrays.add<History>(backend, count);
  }
  if (recording.averages_loss()) sensors.means.loss_history = arrays.add<History>(backend, count);
  if (recording.pressure.has(Measure::heating))
    sensors.means.density_history = arrays.add<History>(backend, count);
}

void allocate_witnesses(const Problem& problem, const Recording& recording, Backend& backend,
                        ShotArrays& arrays, SlabView& slab) {
  const Index start = slab.first_row * problem.grid.axes[0].points;
  WitnessView& view = slab.witnesses;
  std::vector<Index> positions;
  for (const physics::Witness& witness : physics::choose_witnesses(problem, recording)) {
    if (witness.position < start) {
      ++view.first;
    } else if (witness.position < start + slab.points) {
      positions.push_back(witness.position - start);
    }
  }
  view.count = std::ssize(positions);
  view.positions = backend.copy_of(positions);
  view.sums_each = physics::witness_sums_per_harmonic * recording.harmonics;
  view.sums = arrays.add<double>(backend, view.count * view.sums_each);
}

template <typename Value>
std::vector<Value> downloaded(Backend& backend, const Value* values, Index count) {
  std::vector<Value> copy(count);
  backend.download(copy.data(), values, sizeof(Value) * count);
  return copy;
}

void make_polar(float* real, float* imaginary, Index count, Backend& backend, ThreadPool& pool) {
  std::vector<float> x = downloaded(backend, real, count);
  std::vector<float> y = downloaded(backend, imaginary, count);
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

void allocate_accumulators(const Problem& problem, const Recording& recording, Backend& backend,
                           ShotArrays& arrays, SlabView& slab) {
  slab.tone_parts = recording.has_tones() ? 2 * recording.harmonics : 0;
  for (const Result result : results_of(problem.grid, recording, {Measure::max_all})) {
    slab.max_all[ordinal(result.quantity)] = arrays.add<float>(backend, slab.points, -infinity);
  }
  for (const Result result : results_of(problem.grid, recording, {Measure::min_all})) {
    slab.min_all[ordinal(result.quantity)] = arrays.add<float>(backend, slab.points, infinity);
  }
  if (recording.pressure.has(Measure::amplitude_all))
    slab.tones = arrays.add<float>(backend, slab.tone_parts * slab.points);
  allocate_at_sensors(problem, recording, backend, arrays, slab);
  allocate_witnesses(problem, recording, backend, arrays, slab);
}

Index accumulator_bytes_per_sensor(const Grid& grid, const Recording& recording) {
  const Index histories = (recording.averages_flux() ? grid.dimensions() + 1 : 0) +
                          (recording.pressure.has(Measure::heating) ? 2 : 0);
  return Index{sizeof(double)} * std::ssize(summary_results(grid, recording)) +
         Index{sizeof(History)} * histories;
}

std::vector<float> summarise(Result result, Index samples, Backend& backend, const SlabView& slab) {
  const SensorView& sensors = slab.sensors;
  if (sensors.count == 0) return {};
  const auto fetch = [&](const auto* values) { return downloaded(backend, values, sensors.count); };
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

std::vector<float> sums_of(Result result, Backend& backend, const SlabView& slab) {
  if (slab.sensors.count == 0) return {};
  const auto sums = downloaded(backend, running_sums(result, slab.sensors), slab.sensors.count);
  return {sums.begin(), sums.end()};
}

std::vector<double> witness_sums(Backend& backend, const SlabView& slab) {
  const WitnessView& witnesses = slab.witnesses;
  if (witnesses.count == 0) return {};
  return downloaded(backend, witnesses.sums, witnesses.count * witnesses.sums_each);
}

void require_finite(std::span<const float> values, const std::string& name) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    throw Divergence("{} is not finite after the last step", name);
  }
}

void conclude_tones(Backend& backend, const SlabView& slab, ThreadPool& pool) {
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

float* accumulated_field(Result result, const SlabView& slab) {
  if (result.measure == Measure::max_all) return slab.max_all[ordinal(result.quantity)];
  if (result.measure == Measure::min_all) return slab.min_all[ordinal(result.quantity)];
  return slab.tone_field(tone_part(result));
}

int tone_part(Result result) {
  const bool phase = result.measure == Measure::phase || result.measure == Measure::phase_all;
  return 2 * (result.harmonic - 1) + (phase ? 1 : 0);
}

}  // namespace sonotile::core

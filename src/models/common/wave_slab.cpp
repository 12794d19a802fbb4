#include "models/common/wave_slab.hpp"

#include <algorithm>
#include <numeric>

namespace sonotile::core {

Index WaveSlab::add_signal(const Source& source, std::vector<Index> numbers) {
  auto& [first, columns, span] = signals_.at(ordinal(source.kind));
  if (source.weights) {
    columns.resize(source.elements);
    std::iota(columns.begin(), columns.end(), 0);
  } else {
    columns = source.signal_per_point ? std::move(numbers) : std::vector<Index>{0};
  }
  if (!columns.empty()) span = {std::ranges::min(columns), std::ranges::max(columns) + 1};
  first = signals_per_step_;
  signals_per_step_ += std::ssize(columns);
  return first;
}

SpreadView WaveSlab::upload_spread(const LocalSpread& spread) const {
  return {.points = std::ssize(spread.starts) - 1,
          .starts = backend().copy_of(spread.starts),
          .elements = backend().copy_of(spread.elements),
          .weights = backend().copy_of(spread.weights)};
}

void WaveSlab::set_signal(const Batch& batch, SourceKind kind, Range columns,
                          std::span<const float> signal) const {
  const Signal& own = signals_.at(ordinal(kind));
  for (Index step = batch.steps.begin; !signal.empty(); signal = signal.subspan(columns.size())) {
    std::ranges::transform(own.columns, buffers().signals(batch, step++).data() + own.first,
                           [&](Index column) { return signal[column - columns.begin]; });
  }
}

const unsigned char* WaveSlab::place_sensors(const Problem& problem, SensorPlaces& sensors) {
  LocalPoints local;
  if (problem.sensors.elements) {
    ElementParts parts = element_parts(problem.grid, *problem.sensors.elements, runs());
    sensors.weights = backend().copy_of(parts.weights);
    local = {std::move(parts.positions), std::move(parts.numbers)};
  } else {
    local = local_sensors(problem.grid, problem.sensors, runs());
  }
  sensors.count = std::ssize(local.numbers);
  sensors.positions = backend().copy_of(local.positions);
  return Slab::place_sensors(std::move(local));
}

Index WaveSlab::add_series(Result result) {
  series_.push_back(result);
  samples_per_step_ += std::ssize(sensor_numbers());
  return samples_per_step_ - std::ssize(sensor_numbers());
}

std::span<const float> WaveSlab::samples(const Batch& batch, Index step, Result result) const {
  const std::size_t count = sensor_numbers().size();
  const auto before = std::ranges::find(series_, result) - series_.begin();
  return buffers().samples(batch, step).subspan(before * count, count);
}

std::vector<SignalReader> open_signals(const Problem& problem, ProblemData& data,
                                       const WaveSlabs& slabs, Index steps_per_read) {
  std::vector<SignalReader> readers;
  for (const Source& source : problem.sources) {
    Range span{source.columns(), 0};
    for (const WaveSlab& slab : slabs) {
      const Range own = slab.signal_span(source);
      if (own.size() > 0) span = {std::min(span.begin, own.begin), std::max(span.end, own.end)};
    }
    if (span.size() > 0) {
      readers.emplace_back(data, source.kind, span, steps_per_read,
                           std::min(source.steps, problem.steps));
    }
  }
  return readers;
}

}  // namespace sonotile::core

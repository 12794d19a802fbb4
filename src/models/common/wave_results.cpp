#include "models/common/wave_results.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "engine/field_writer.hpp"
#include "engine/root_work.hpp"

namespace sonotile::core {

void require_finite(std::span<const float> values, const std::string& name) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    throw Divergence("{} is not finite after the last step", name);
  }
}

SensorGatherer::Writer writer_of(ResultSink* sink, Result result, Index before) {
  return [=](Index first, std::span<const float> values) {
    if (sink != nullptr) sink->write_at_sensors(result, before + first, values);
  };
}

WaveResults::WaveResults(const Problem& problem, const Recording& recording, const WaveSlabs& slabs,
                         ferry::Communicator ranks)
    : problem_(problem),
      recording_(recording),
      own_slabs_(slabs),
      slabs_(slabs.begin(), slabs.end()),
      ranks_(std::move(ranks)),
      sensors_(slabs_, problem.sensors.size(), problem.sensors.elements != nullptr, ranks_) {}

void WaveResults::write_series(const Batch& batch, ResultSink* sink) {
  const Index first = recording_.first_step;
  const Range sampled{std::max(batch.steps.begin, first), batch.steps.end};
  if (sampled.size() <= 0) return;
  for (const Result result : series_results(problem_.grid, recording_)) {
    sensors_.stream(
        sampled.size(),
        [&](std::size_t local, Index row) {
          return own_slabs_[local].get().samples(batch, sampled.begin + row, result);
        },
        writer_of(sink, result, (sampled.begin - first) * problem_.sensors.size()));
  }
}

std::vector<float> WaveResults::tone_of_elements(Result result) {
  const auto part = [&](Measure measure) {
    SensorGatherer::SlabValues own;
    for (const WaveSlab& slab : own_slabs_)
      own.push_back(slab.linear_part({result.quantity, measure, result.harmonic}));
    return sensors_.gather(own);
  };
  std::vector<float> values = part(Measure::amplitude);
  std::ranges::transform(values, part(Measure::phase), values.begin(), [&](float x, float y) {
    return result.measure == Measure::amplitude ? std::hypot(x, y) : std::atan2(y, x);
  });
  return values;
}

void WaveResults::write_summaries(ResultSink* sink) {
  for (const Result result : summary_results(problem_.grid, recording_)) {
    const SensorGatherer::Writer write = writer_of(sink, result);
    if (problem_.sensors.elements) {
      const std::vector<float> tone = tone_of_elements(result);
      diverge_together(ranks_, [&] { require_finite(tone, name_of(result)); });
      deliver(ranks_, problem_.sensors.size(), [&] { write(0, tone); });
      continue;
    }
    SensorGatherer::SlabValues own;
    for (const WaveSlab& slab : own_slabs_) own.push_back(slab.summary(result));
    diverge_together(ranks_, [&] {
      for (const std::vector<float>& values : own) require_finite(values, name_of(result));
    });
    sensors_.stream(own, write);
  }
}

void WaveResults::write_fields(ResultSink* sink) const {
  for (const Result result : field_results(problem_.grid, recording_)) {
    write_field(problem_.grid, slabs_, ranks_, sink_of(sink, result),
                [&](std::size_t local) { return own_slabs_[local].get().field(result); });
  }
}

}  // namespace sonotile::core

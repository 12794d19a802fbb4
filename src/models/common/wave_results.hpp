#pragma once

#include <string>
#include <vector>

#include "engine/sensor_gatherer.hpp"
#include "models/common/wave_slab.hpp"

namespace sonotile::core {

/// A result can overflow while the pressure is still finite.
void require_finite(std::span<const float> values, const std::string& name);

/// For the values of a result that follow so many others. There may be no sink.
[[nodiscard]] SensorGatherer::Writer writer_of(ResultSink* sink, Result result, Index before = 0);

/// Brings the slabs' results to a sink. Every call is collective, and only rank 0 has a sink.
class WaveResults {
 public:
  WaveResults(const Problem& problem, const Recording& recording, const WaveSlabs& slabs,
              ferry::Communicator ranks);

  /// Once the batch has arrived on the host.
  void write_series(const Batch& batch, ResultSink* sink);
  void write_summaries(ResultSink* sink);
  void write_fields(ResultSink* sink) const;

 private:
  /// An element's parts are added before its amplitude or phase is taken.
  std::vector<float> tone_of_elements(Result result);

  const Problem& problem_;
  const Recording& recording_;
  WaveSlabs own_slabs_;
  Slabs slabs_;
  ferry::Communicator ranks_;
  SensorGatherer sensors_;
};

}  // namespace sonotile::core

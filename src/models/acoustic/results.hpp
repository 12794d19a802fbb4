#pragma once

#include <deque>
#include <vector>

#include "engine/sensor_gatherer.hpp"
#include "models/acoustic/slab.hpp"

namespace sonotile::core::acoustic {

/// Brings the slabs' results to a sink. Every call is collective, and only rank 0 has a sink.
class Results {
 public:
  Results(const Problem& problem, const Recording& recording, const std::deque<Slab>& slabs,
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
  const std::deque<Slab>& own_slabs_;
  Slabs slabs_;
  ferry::Communicator ranks_;
  SensorGatherer sensors_;
};

}  // namespace sonotile::core::acoustic

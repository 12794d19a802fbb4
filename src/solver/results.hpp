#pragma once

#include <ferry/communicator.hpp>
#include <functional>
#include <span>
#include <vector>

#include "solver/slab.hpp"

namespace sonotile::core {

/// Brings the slabs' results into one file. Every call is collective, and only rank 0 has a sink.
class Results {
 public:
  Results(const Problem& problem, const Recording& recording, std::span<const Slab> slabs,
          ferry::Communicator ranks);

  /// Once the batch has arrived on the host.
  void write_series(const Batch& batch, ResultSink* sink);
  void write_summaries(ResultSink* sink);
  void write_fields(ResultSink* sink);

 private:
  /// One row of a slab's sensor values, which need last only until the next call.
  using SensorRow = std::function<std::span<const float>(const Slab& slab, Index row)>;

  /// Takes some rows of this rank's sensors, and gives rank 0 the same rows of all sensors.
  std::span<const float> in_mask_order(Index rows, const SensorRow& row_of);
  /// A value for each sensor on rank 0, from a value for each of a slab's.
  std::span<const float> gather(const std::function<std::vector<float>(const Slab&)>& values_of);
  /// An element's parts are added before its amplitude or phase is taken.
  std::vector<float> tone_of_elements(Result result);
  /// Runs `write`, which gives the sink so many values, on rank 0.
  void deliver(Index values, const std::function<void()>& write) const;
  bool write_in_place(Result result, ResultSink* sink);
  void write_from_backends(Result result, ResultSink& sink) const;
  void write_through_root(Result result, ResultSink* sink);

  const Problem& problem_;
  const Recording& recording_;
  std::span<const Slab> slabs_;
  ferry::Communicator ranks_;
  /// On rank 0, for each other rank: its sensors' numbers in the mask.
  std::vector<std::vector<Index>> sensor_numbers_;
  std::vector<float> own_;
  std::vector<float> ordered_;
};

}  // namespace sonotile::core

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "model/streams.hpp"
#include "solver/slab.hpp"

namespace sonotile {

/// The time loop, over slabs on any back end.
class Simulation {
 public:
  /// Called with the number of steps that are complete.
  using Observer = std::function<void(Index steps)>;

  /// Loads the problem.
  Simulation(const Problem& problem, const Recording& recording, ProblemData& data,
             std::unique_ptr<Backend> backend, ThreadPool& pool);

  /// Compiles what the run needs, and does the work that precedes the first step.
  void prepare();
  /// Writes the series as it goes. The back ends are idle when it returns.
  void advance(Range steps, ResultSink& sink, const Observer& observe);
  /// Writes the results that are not series.
  void conclude(ResultSink& sink) const;

 private:
  void run(const std::vector<Stage>& stages, const Batch& batch, Index step);
  void queue(const Batch& batch);
  void collect(const Batch& batch, ResultSink& sink);

  const Problem& problem_;
  const Recording& recording_;
  ProblemData& data_;
  Index steps_per_batch_;
  std::vector<Slab> slabs_;
  std::vector<float> buffer_;
};

}  // namespace sonotile

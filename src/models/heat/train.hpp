#pragma once

#include "models/heat/solver.hpp"

namespace sonotile::core::heat {

/// Takes a Solver through a Train, from its first node to its end.
class Solver::TrainRun {
 public:
  /// The first node of the protocol's `part` begins with `step`.
  TrainRun(Solver& solver, Index part, Index step, const SeriesSink& sink, const Observer& observe);

  /// Gives the step that it stopped before. That lies within the train if a series turned out not
  /// to converge, and the rest must then be stepped.
  Index run();

 private:
  /// A node's temperatures at the sensors, on rank 0.
  struct NodeSamples {
    std::vector<float> start;
    std::vector<float> change;
    /// A row for each step.
    std::vector<float> series;
  };

  [[nodiscard]] Range steps_of(Index repeat) const {
    return {first_step_ + repeat * period_, first_step_ + (repeat + 1) * period_};
  }
  /// `length` is that of the jump which has led to it.
  void step_node(Index repeat, Index length);
  /// False if it has left the state as it was.
  [[nodiscard]] bool jump(Index from, Index length);
  void write_skipped(Index from, Index length, const NodeSamples& next) const;

  Solver& solver_;
  SlabSet& slabs_;
  const Train& train_;
  Index period_;
  /// Of the part's first repeat.
  Index first_step_;
  const SeriesSink& sink_;
  const Observer& observe_;
  NodeSamples last_;
};

}  // namespace sonotile::core::heat

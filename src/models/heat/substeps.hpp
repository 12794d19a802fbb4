#pragma once

#include "models/heat/solver.hpp"

namespace sonotile::core::heat {

/// How a run went whose results the solver holds.
struct Finished {
  /// For each segment.
  std::vector<Index> substeps;
  /// On rank 0: a row of the sensors' temperatures for each step.
  std::vector<float> series;
};

/// Is called now and then with the steps that are done, and their total as far as it is known. Each
/// run adds the protocol's steps to that. It may throw, on all ranks alike.
using RunProgress = std::function<void(Index done, Index total)>;

/// Collective. Runs the protocol with the method's substeps. If those are left open, it runs it
/// with more and more of them, until the differences show that a run is stable and accurate. Throws
/// an Error if that would take over 1,000.
[[nodiscard]] Finished run_accurately(const Problem& problem, const Method& method, SlabSet& slabs,
                                      Solver& solver, const RunProgress& progress);

}  // namespace sonotile::core::heat

#pragma once

#include "api/steady_run.hpp"
#include "cli/options.hpp"

namespace sonotile::core {

/// What --steady makes of a k-Wave input. A run and `check` share it.
struct SteadyInput {
  /// Reads the signals. Throws an Error unless they are one steady tone in a linear fluid.
  SteadyInput(const Options& options, const Problem& problem, const Recording& recording,
              ProblemData& data);

  steady::Drive drive;
  steady::Scheme scheme;
  steady::Goal goal;
  /// It refers to the problem.
  SlabFootprint footprint;
};

}  // namespace sonotile::core

#pragma once

#include "cli/options.hpp"
#include "models/common/problem.hpp"
#include "models/common/recording.hpp"

namespace sonotile::core {

/// Applies --benchmark and --alpha_mode to `problem`, and gives what is to be recorded. Throws an
/// Error if the options do not suit the problem.
[[nodiscard]] Recording apply_options(const Options& options, Problem& problem);

}  // namespace sonotile::core

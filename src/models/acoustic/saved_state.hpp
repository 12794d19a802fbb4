#pragma once

#include <vector>

#include "models/acoustic/saved_pressure.hpp"
#include "models/common/recording.hpp"

// What a checkpoint holds of a wave. docs/checkpoints.md has the format.

namespace sonotile::core::acoustic {

/// Leaves out empty arrays, and on request those that serve the steady-state results, which are 0
/// until their window begins. The result refers to `problem`.
[[nodiscard]] std::vector<SavedArray> saved_arrays(const Problem& problem,
                                                   const Recording& recording, PressureForm form,
                                                   bool with_steady_sums = true);

}  // namespace sonotile::core::acoustic

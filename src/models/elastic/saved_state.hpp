#pragma once

#include <vector>

#include "engine/saved_array.hpp"
#include "models/common/recording.hpp"

namespace sonotile::core::elastic {

/// What a checkpoint holds of an elastic wave; docs/checkpoints.md has the format. It leaves out
/// empty arrays, and refers to `problem`.
[[nodiscard]] std::vector<SavedArray> saved_arrays(const Problem& problem,
                                                   const Recording& recording);

}  // namespace sonotile::core::elastic

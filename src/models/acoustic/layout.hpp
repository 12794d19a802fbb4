#pragma once

#include "engine/layout.hpp"
#include "models/acoustic/kernels/view.hpp"
#include "models/common/recording.hpp"

// What a slab of a wave holds: pure functions of the problem.

namespace sonotile::core::acoustic {

/// All but the kinds of the maps, which depend on their values.
[[nodiscard]] Traits traits_of(const Problem& problem, const Recording& recording,
                               const Block& block, const Preferences& preferences);

/// Every array that a shot changes. The view says how many witnesses the slab has.
void list_arrays(const Problem& problem, const Recording& recording, View& view, ArrayList& list);

}  // namespace sonotile::core::acoustic

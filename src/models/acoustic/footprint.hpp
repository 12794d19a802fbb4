#pragma once

#include "engine/footprint.hpp"
#include "models/acoustic/kernels/view.hpp"
#include "models/common/recording.hpp"

namespace sonotile::core::acoustic {

/// The memory of the largest slab on its back end. `by_messages` says that the slabs are known not
/// to address each other's memory.
[[nodiscard]] Footprint footprint_of(const Problem& problem, const Recording& recording,
                                     const Decomposition& decomposition,
                                     const Preferences& preferences, bool by_messages = false);

/// What a loaded slab's maps take, which is the part of its footprint that the medium decides.
[[nodiscard]] Index map_bytes(const Traits& traits, const View& slab);

}  // namespace sonotile::core::acoustic

#pragma once

#include "model/recording.hpp"
#include "solver/backend.hpp"
#include "solver/decomposition.hpp"

namespace sonotile {

/// The memory of one slab on its back end, in bytes. Which bound holds shows only once the medium
/// has been read: the least if it has few materials, the most if its maps vary freely.
struct Footprint {
  Index least = 0;
  Index most = 0;
};

/// Of the largest slab.
[[nodiscard]] Footprint footprint_of(const Problem& problem, const Recording& recording,
                                     const Decomposition& decomposition,
                                     const Preferences& preferences);

}  // namespace sonotile

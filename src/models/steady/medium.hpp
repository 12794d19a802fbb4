#pragma once

#include "models/steady/slab_set.hpp"

namespace sonotile::core::steady {

/// Collective. Fills the slabs' maps, and spoils their work fields. Throws an Error if the
/// frequency is too high for some point.
void load_medium(const Problem& problem, ProblemData& data, const Scheme& scheme,
                 const SlabSet& slabs);

}  // namespace sonotile::core::steady

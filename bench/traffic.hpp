#pragma once

#include "gpu/tiling.hpp"
#include "model/problem.hpp"

namespace sonotile::core::bench {

/// The bytes that a launch on `fields` fields must read and write, if nothing stays in the cache
/// between launches. Sources and whole-grid extremes are left out.
[[nodiscard]] double bytes_moved(gpu::Pass pass, int fields, const Problem& problem,
                                 const SlabTraits& traits);

/// The same for a whole plane stage in one kernel, whose spectra stay in the cache between phases.
[[nodiscard]] double bytes_moved(const PlaneStage& stage, const Problem& problem,
                                 const SlabTraits& traits);

}  // namespace sonotile::core::bench

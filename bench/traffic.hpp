#pragma once

#include "engine/stage.hpp"
#include "models/acoustic/kernels/view.hpp"
#include "models/common/problem.hpp"

namespace sonotile::core::bench {

/// The bytes that a launch on `fields` fields must read and write, if nothing stays in the cache
/// between launches. Sources and whole-grid extremes are left out.
[[nodiscard]] double bytes_moved(const Kernel& kernel, int fields, const Problem& problem,
                                 const acoustic::Traits& traits);

/// The bytes of a whole plane stage in one kernel, whose spectra stay in the cache between phases.
[[nodiscard]] double bytes_moved(const PlaneStage& stage, const Problem& problem,
                                 const acoustic::Traits& traits);

}  // namespace sonotile::core::bench

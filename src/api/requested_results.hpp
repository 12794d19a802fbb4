#pragma once

#include <sonotile/shot.hpp>

#include "models/common/recording.hpp"

namespace sonotile::api {

/// What a shot's `record`, `start` and `frequency` ask of a problem.
[[nodiscard]] core::Recording requested_results(const Shot& shot, const core::Problem& problem);

/// What the solver records for that. An element's extremes and RMS come from its series, since only
/// the sum over all slabs is its value.
[[nodiscard]] core::Recording recorded_results(core::Recording requested,
                                               const core::Problem& problem);

}  // namespace sonotile::api

#pragma once

#include "api/scene.hpp"

namespace sonotile::api {

/// Simulation::time_reversal, with shots that `run` runs.
[[nodiscard]] Field reverse_time(const Scene& scene, const Where& sensors, const Field& data,
                                 int iterations, const std::function<Result(const Shot&)>& run);

}  // namespace sonotile::api

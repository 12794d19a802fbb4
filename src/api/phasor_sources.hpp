#pragma once

#include "api/scene.hpp"
#include "models/steady/drive.hpp"

namespace sonotile::api {

/// The caller's sources, checked and in the steady model's terms. Additive ones are scaled as those
/// of a shot are.
[[nodiscard]] core::steady::Drive drive_of(const Scene& scene,
                                           const std::vector<PhasorSource>& sources,
                                           double frequency, core::ThreadPool& pool);

}  // namespace sonotile::api

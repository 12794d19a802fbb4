#pragma once

#include "engine/slab.hpp"
#include "engine/step_model.hpp"

namespace sonotile::core {

/// Collective. Times the slowest link of each kind, and a copy, with slabs that each have a GPU.
/// It copies their first work field to the second.
[[nodiscard]] Rates time_links(const ferry::Fabric& fabric, const Slabs& slabs);

}  // namespace sonotile::core

#pragma once

#include <sonotile/hardware.hpp>
#include <string>

#include "engine/plane_groups.hpp"
#include "engine/step_model.hpp"

// From the options to a decomposition: pure functions.

namespace sonotile::core {

/// How `slabs` slabs are cut, if a node has `node_slabs` of them. The request's blocks count only
/// if they make that number.
[[nodiscard]] Decomposition shape_for(const HardwareOptions& request, const Grid& grid, int slabs,
                                      int node_slabs = Rates().node_slabs);

/// Likewise, but it throws an Error unless the request and the grid allow that split.
[[nodiscard]] Decomposition checked_shape_for(const HardwareOptions& request, const Grid& grid,
                                              int slabs, int node_slabs);

[[nodiscard]] EarlySending early_sending_of(const HardwareOptions& request);

/// The options of a split on which all ranks must agree, as text.
[[nodiscard]] std::string split_terms(const HardwareOptions& request);

}  // namespace sonotile::core

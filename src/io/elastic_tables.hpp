#pragma once

#include "io/input_contents.hpp"

// The tables along the axes of an elastic input file. Both functions throw an Error.

namespace sonotile::core {

[[nodiscard]] LayerProfiles read_layer_profiles(const InputContents& contents, const Grid& grid,
                                                int axis);

/// Refuses a file that was written with 'UseSG' false.
void require_staggered_grid(const InputContents& contents, const Grid& grid);

}  // namespace sonotile::core

#pragma once

#include <vector>

#include "base/index.hpp"

// The local Fourier basis: a slab transforms its own points of a line, and a few borrowed ones.

namespace sonotile::core {

/// The weights of the borrowed points, rising to nearly 1 next to the slab.
[[nodiscard]] std::vector<float> bell(int overlap);

/// Zeros between the two tails bring a line to a length that factors well.
[[nodiscard]] Index local_length(Index own, int overlap);

/// The weight of each position of such a line, whose own points start at `first`. The line is
/// periodic, so the points borrowed from below may lie at its end.
[[nodiscard]] std::vector<float> local_taper(Index own, int overlap, Index first);

}  // namespace sonotile::core

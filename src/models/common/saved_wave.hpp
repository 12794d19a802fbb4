#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/saved_array.hpp"
#include "models/common/problem.hpp"

// How a checkpoint holds what any wave has in its layers and at its points.

namespace sonotile::core {

/// An array that covers the layers of one axis. The result refers to `grid`.
[[nodiscard]] SavedArray saved_layers(std::string name, const Grid& grid, int axis,
                                      std::function<float*(const Slab&)> memory);

/// For a value at each of the slab's points of a list. They are stored in order of position, as
/// slabs keep them.
[[nodiscard]] Holding point_holding(const std::vector<Index>& positions, const Slab& slab,
                                    void* memory);

/// For so many bytes at each of the slab's sensors. Those of cuboids are stored in their own order,
/// and a slab has few runs of them.
[[nodiscard]] std::vector<Holding> sensor_holdings(const Problem& problem, const Slab& slab,
                                                   void* memory, std::size_t bytes);

}  // namespace sonotile::core

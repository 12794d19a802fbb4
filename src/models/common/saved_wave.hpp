#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/saved_array.hpp"
#include "models/common/problem.hpp"

// How a checkpoint holds what any wave has in its layers and at its points.

namespace sonotile::core {

/// For an array that lies in memory run after run, from `first`, which has no records yet.
/// `records_before` counts those up to a row of the grid.
[[nodiscard]] std::vector<Holding> holdings_by_run(
    const Slab& slab, Holding first, Index record_floats,
    const std::function<Index(Index row)>& records_before = std::identity());

/// For so many bytes for each of `numbers`, which are those of records.
[[nodiscard]] std::vector<Holding> holdings_by_number(const std::vector<Index>& numbers,
                                                      void* memory, std::size_t bytes);

/// An array that covers the layers of one axis. The result refers to `grid`.
[[nodiscard]] SavedArray saved_layers(std::string name, const Grid& grid, int axis,
                                      std::function<float*(const Slab&)> memory);

/// For so many bytes at each of the slab's points of a list. They are stored in order of position,
/// as slabs keep them.
[[nodiscard]] std::vector<Holding> point_holdings(std::span<const Range> sorted_places,
                                                  void* memory, std::size_t bytes);

/// For so many bytes at each of the slab's sensors. Those of cuboids are stored in their own order,
/// and a slab has few runs of them.
[[nodiscard]] std::vector<Holding> sensor_holdings(const Problem& problem, const Slab& slab,
                                                   void* memory, std::size_t bytes);

}  // namespace sonotile::core

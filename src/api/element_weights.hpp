#pragma once

#include <sonotile/places.hpp>

#include "base/sparse_rows.hpp"
#include "base/thread_pool.hpp"

// Sources and sensors as positions in the padded grid, where x is fastest.

namespace sonotile::api {

/// What an array's weights are for.
struct WeightUse {
  /// A sending element's weights add up to its measure, and a receiving one's to 1.
  bool receives = false;
  /// A velocity lies half a cell further along its own axis. -1 for the pressure.
  int staggered_axis = -1;
  /// A shear stress does so along a second axis too.
  int second_staggered_axis = -1;

  bool operator==(const WeightUse&) const = default;
};

/// The geometric mean of the spacings, in which elements are measured.
[[nodiscard]] double cell_of(const Grid& grid);

/// A row for each element.
[[nodiscard]] core::SparseRows weights_of(const Grid& grid, const Array& array, WeightUse use,
                                          core::ThreadPool& pool);
[[nodiscard]] core::SparseRows weights_of(const Grid& grid, const Weights& weights);
[[nodiscard]] std::vector<Index> positions_of(const Grid& grid, const Mask& mask);

/// The number of points or elements.
[[nodiscard]] Index size_of(const Where& where);
/// Refuses the argument `name` if it was made for another grid.
void require_same_grid(std::string_view name, const Where& where, const Grid& grid);

}  // namespace sonotile::api

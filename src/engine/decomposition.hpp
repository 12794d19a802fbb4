#pragma once

#include <vector>

#include "engine/block.hpp"

// How the grid is shared out: pure functions.

namespace sonotile::core {

struct Decomposition {
  /// Over all ranks.
  int slabs = 1;
  /// The planes, or rows, that a slab borrows from each neighbour for the local Fourier basis. 0
  /// means the global transform.
  int overlap = 0;
  /// More than 1 only with an overlap. Slabs are numbered along y first, so that those neighbours
  /// share a node.
  int y_parts = 1;

  [[nodiscard]] bool local() const { return overlap > 0 && slabs > 1; }
  [[nodiscard]] int z_parts() const { return slabs / y_parts; }
  /// The grid's edges join.
  [[nodiscard]] int neighbour(int slab, int along_y, int along_z) const {
    return (slab % y_parts + along_y + y_parts) % y_parts +
           (slab / y_parts + along_z + z_parts()) % z_parts() * y_parts;
  }
};

/// A cache line on the GPU, and a whole number of vectors on every CPU.
inline constexpr Index column_unit = 16;

/// Throws an Error, with the remedy, if the grid cannot be split so.
void check_decomposition(const Decomposition& decomposition, const Grid& grid);

/// Every shape of so many slabs that check_decomposition accepts, with the fewest parts along y
/// first.
[[nodiscard]] std::vector<Decomposition> possible_shapes(const Grid& grid, int slabs, int overlap);

/// One of `parts` nearly equal parts of `whole`, cut at multiples of `unit` from its start.
[[nodiscard]] Range share_of(Range whole, Index part, Index parts, Index unit = 1);

[[nodiscard]] Range planes_of(const Decomposition& decomposition, const Grid& grid, int slab);
[[nodiscard]] Block block_of(const Decomposition& decomposition, const Grid& grid, int slab);
/// As large as any slab, and at the edge of the grid, where the layers lie.
[[nodiscard]] Block largest_block(const Grid& grid, const Decomposition& decomposition);

/// The columns of a plane whose pencils an exact slab transforms.
[[nodiscard]] Range columns_of(const Decomposition& decomposition, Index plane_columns, int slab);

/// The most slabs that check_decomposition accepts with this Decomposition::overlap.
[[nodiscard]] int most_slabs(const Grid& grid, int overlap);

}  // namespace sonotile::core

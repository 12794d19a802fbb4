#pragma once

#include <algorithm>

#include "engine/decomposition.hpp"
#include "engine/layout.hpp"

namespace sonotile::core {

/// Makes a count of bytes whole, and small enough that sums of a few cannot overflow.
[[nodiscard]] inline Index whole_bytes(double bytes) {
  return static_cast<Index>(std::min(bytes, 0x1p52));
}

/// Bounds on some memory, in bytes. Which bound holds shows only once the medium has been read: the
/// least if it has few materials, the most if its maps vary freely.
struct Footprint {
  Index least = 0;
  Index most = 0;

  [[nodiscard]] static Footprint between(double least, double most) {
    return {whole_bytes(least), whole_bytes(most)};
  }
  [[nodiscard]] Footprint times(double count) const {
    return between(static_cast<double>(least) * count, static_cast<double>(most) * count);
  }
  [[nodiscard]] Footprint plus(Footprint other) const {
    return Footprint{least + other.least, most + other.most}.times(1);
  }
  [[nodiscard]] Footprint plus(Index bytes) const { return plus({bytes, bytes}); }
};

/// The planes of largest_block.
[[nodiscard]] Range largest_slab(const Grid& grid, const Decomposition& decomposition);

/// What the engine itself takes beside a model's arrays in that slab: exchange buffers, tables, and
/// a piece of a field that is being loaded. `by_messages` says that the slabs are known not to
/// address each other's memory.
[[nodiscard]] Footprint engine_footprint(const Grid& grid, const SlabShape& shape,
                                         const Decomposition& decomposition, bool by_messages);

}  // namespace sonotile::core

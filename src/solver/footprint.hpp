#pragma once

#include <algorithm>

#include "model/recording.hpp"
#include "solver/backend.hpp"
#include "solver/decomposition.hpp"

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

/// The memory of the largest slab on its back end. `by_messages` says that the slabs are known not
/// to address each other's memory.
[[nodiscard]] Footprint footprint_of(const Problem& problem, const Recording& recording,
                                     const Decomposition& decomposition,
                                     const Preferences& preferences, bool by_messages = false);

/// What a loaded slab's maps take, which is the part of its footprint that the medium decides.
[[nodiscard]] Index map_bytes(const SlabTraits& traits, const SlabView& slab);

/// The number of sensors, or 0 if no result is taken at them.
[[nodiscard]] Index sampled_sensors(const Problem& problem, const Recording& recording);

/// The buffers of all slabs for two batches of signals and samples.
[[nodiscard]] double streaming_bytes(const Problem& problem, const Recording& recording,
                                     const Preferences& preferences);

}  // namespace sonotile::core

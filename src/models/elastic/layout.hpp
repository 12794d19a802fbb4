#pragma once

#include <vector>

#include "engine/footprint.hpp"
#include "models/common/recording.hpp"
#include "models/elastic/kernels/view.hpp"

// What a slab of an elastic wave holds: pure functions of the problem.

namespace sonotile::core::elastic {

/// The velocities and the stresses of a grid.
[[nodiscard]] std::vector<Quantity> components_of(const Grid& grid);

/// Whether a velocity or a stress lies half a cell further along an axis.
[[nodiscard]] constexpr bool is_staggered(Quantity quantity, int axis) {
  const auto [a, b] = axes_of(quantity);
  return is_stress(quantity) ? a != b && has_part(quantity, axis) : axis == a;
}

/// Whether it sets one part of a velocity, and lets the others run on.
[[nodiscard]] bool holds_a_part(const Problem& problem, const Source& source);

/// The numbers of the work fields. Those that pencils use come first, since only they need buffers
/// for exchanges.
struct Fields {
  explicit Fields(const Problem& problem);

  [[nodiscard]] int of(Quantity quantity) const { return components.at(ordinal(quantity)); }

  std::array<int, quantity_count> components{};
  Scratch scratch;
  int in_pencils = 0;
  int count = 0;
};

/// All but the kinds of the maps, which depend on their values.
[[nodiscard]] Traits traits_of(const Problem& problem, Range rows, const Preferences& preferences);

/// Every array that a shot changes. The view says how many points each source has in the slab.
void list_arrays(const Problem& problem, const Recording& recording, View& view, ArrayList& list);

/// The memory of the largest slab on its back end. `by_messages` says that the slabs are known not
/// to address each other's memory.
[[nodiscard]] Footprint footprint_of(const Problem& problem, const Recording& recording,
                                     const Decomposition& decomposition,
                                     const Preferences& preferences, bool by_messages);

}  // namespace sonotile::core::elastic

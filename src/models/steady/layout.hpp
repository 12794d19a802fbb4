#pragma once

#include <vector>

#include "engine/footprint.hpp"
#include "models/steady/scheme.hpp"

// What a slab of the steady state holds: pure functions of the problem.

namespace sonotile::core::steady {

/// How many sensors are read from a back end at a time.
inline constexpr Index sensors_per_piece = Index{1} << 20;

[[nodiscard]] Traits traits_of(const Problem& problem, const Scheme& scheme, Range rows,
                               const Preferences& preferences);

/// Every array of a slab, but those of the drive and of the witnesses.
void list_arrays(const Traits& traits, View& view, ArrayList& list);

/// About one in 32 of the points in some rows, or more in a small grid. The choice does not depend
/// on the split. Positions count from the first of the rows.
[[nodiscard]] std::vector<Index> witnesses_in(const Grid& grid, Range rows);

/// The memory of the largest slab on its back end, for a drive of so many points. `with_velocities`
/// allows for whole-grid results of the velocity.
[[nodiscard]] Footprint footprint_of(const Problem& problem, const Scheme& scheme,
                                     Index driven_points, bool with_velocities,
                                     const Decomposition& decomposition,
                                     const Preferences& preferences, bool by_messages = false);

}  // namespace sonotile::core::steady

#pragma once

#include <cstdint>
#include <vector>

#include "engine/decomposition.hpp"

// The order in which a slab finishes its planes: pure functions.

namespace sonotile::core {

/// Where planes are sent to other slabs while the later ones are still being computed.
enum class EarlySending : std::uint8_t { where_faster, wherever_possible, nowhere };

/// Into how many groups a plane stage is cut, on all slabs alike. With one, nothing is sent early.
/// Each group costs launches and messages, so small slabs take few.
[[nodiscard]] int group_count(const Grid& grid, const Decomposition& decomposition);

/// The same for slabs that each have a device, with the user's choice.
[[nodiscard]] int chosen_groups(const Grid& grid, const Decomposition& decomposition,
                                EarlySending choice);

/// Of so many groups of another slab's planes, those whose results a pencil stage stores straight
/// to that slab. NVLink carries about a third in the time that the stage takes.
[[nodiscard]] constexpr int direct_groups(int groups) { return (groups + 1) / 3; }

/// Some of a slab's planes, which count from 0. Each range starts on an even row, and may be empty.
using PlaneGroup = std::vector<Range>;

[[nodiscard]] std::vector<PlaneGroup> even_groups(const Block& block, int count);

/// First the planes that neighbours along z borrow, and then the others in `count` - 1 groups.
[[nodiscard]] std::vector<PlaneGroup> edges_first(const Block& block, int overlap, int count);

}  // namespace sonotile::core

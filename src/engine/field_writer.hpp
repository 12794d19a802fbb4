#pragma once

#include <ferry/communicator.hpp>
#include <functional>
#include <optional>

#include "engine/slab.hpp"

namespace sonotile::core {

/// The rows of this rank's slab `local` in its back end's memory, until the next call.
using FieldOfSlab = std::function<const float*(std::size_t local)>;

/// Collective. Brings a whole field to its sink, which only rank 0 has, by the shortest way.
void write_field(const Grid& grid, const Slabs& slabs, const ferry::Communicator& ranks,
                 const std::optional<FieldSink>& sink, const FieldOfSlab& field_of);

}  // namespace sonotile::core

#include "engine/pencil_plan.hpp"

#include <algorithm>

#include "engine/layout.hpp"

namespace sonotile::core {
namespace {

/// The same on every slab: as many as leave messages that are worth their latency.
Index part_count(Index slabs, const Grid& grid, Index plane_columns) {
  constexpr Index least_bins = 4096;
  const Index message = plane_columns / slabs * (plane_count(grid) / slabs);
  // More parts need smaller buffers, but each costs a message to every peer.
  return std::clamp<Index>(message / least_bins, 1, std::clamp<Index>(64 / slabs, 4, 16));
}

}  // namespace

Index PencilPlan::buffers() const { return std::min<Index>(3, std::ssize(parts)); }

Index PencilPlan::buffer_bins() const {
  Index planes = 0;
  for (const IncomingPlanes& block : incoming) planes += block.planes;
  Index columns = 0;
  for (const Part& part : parts) columns = std::max(columns, part.columns.size());
  return planes * columns;
}

Index PencilPlan::outgoing_bins() const {
  Index most = 0;
  for (const Part& part : parts) {
    Index bins = 0;
    for (const OutgoingBlock& block : part.outgoing)
      bins += own_planes.size() * block.columns.size();
    most = std::max(most, bins);
  }
  return most;
}

PencilPlan plan_pencils(const Decomposition& decomposition, const Grid& grid, Index plane_columns,
                        int slab) {
  PencilPlan plan{.own_planes = planes_of(decomposition, grid, slab)};
  const Index parts = part_count(decomposition.slabs, grid, plane_columns);
  plan.parts.resize(parts);
  for (int peer = 0; peer < decomposition.slabs; ++peer) {
    if (peer != slab) plan.incoming.push_back({peer, planes_of(decomposition, grid, peer).size()});
    for (Index part = 0; part < parts; ++part) {
      const Range columns =
          share_of(columns_of(decomposition, plane_columns, peer), part, parts, column_unit);
      if (peer == slab) {
        plan.parts[part].columns = columns;
      } else {
        plan.parts[part].outgoing.push_back({peer, columns});
      }
    }
  }
  return plan;
}

}  // namespace sonotile::core

#pragma once

#include <vector>

#include "engine/decomposition.hpp"

namespace sonotile::core {

/// An exact slab's pencils when planes are copied to it. It works on its columns in parts, so that
/// one part travels while another is transformed.
struct PencilPlan {
  /// Some columns of all this slab's planes, which go to a peer and come back.
  struct OutgoingBlock {
    int peer;
    Range columns;
  };
  /// What comes from a peer, one after another, into a buffer whose rows are the part's columns.
  struct IncomingPlanes {
    int peer;
    Index planes;
  };
  struct Part {
    Range columns;
    std::vector<OutgoingBlock> outgoing;
  };

  Range own_planes;
  std::vector<Part> parts;
  std::vector<IncomingPlanes> incoming;

  /// The row of a buffer that holds one of the other slabs' planes.
  [[nodiscard]] Index row_of(Index plane) const {
    return plane < own_planes.begin ? plane : plane - own_planes.size();
  }
  /// A buffer is free again once its results have left, two parts later.
  [[nodiscard]] Index buffers() const;
  /// The most that a part borrows of a field, and the most that it lends.
  [[nodiscard]] Index buffer_bins() const;
  [[nodiscard]] Index outgoing_bins() const;
};

[[nodiscard]] PencilPlan plan_pencils(const Decomposition& decomposition, const Grid& grid,
                                      Index plane_columns, int slab);

}  // namespace sonotile::core

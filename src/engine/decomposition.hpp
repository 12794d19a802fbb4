#pragma once

#include <vector>

#include "base/grid.hpp"

// How the grid is shared out, and who needs what for a pencil stage: pure functions.

namespace sonotile::core {

struct Decomposition {
  /// Over all ranks.
  int slabs = 1;
  /// The planes that a slab borrows from each neighbour for the local Fourier basis. 0 means the
  /// global transform.
  int overlap = 0;

  [[nodiscard]] bool local() const { return overlap > 0 && slabs > 1; }
};

/// Throws an Error, with the remedy, if the grid cannot be split so.
void check_decomposition(const Decomposition& decomposition, const Grid& grid);

/// One of `parts` nearly equal parts of `whole`, cut at multiples of `unit` from its start.
[[nodiscard]] Range share_of(Range whole, Index part, Index parts, Index unit = 1);

[[nodiscard]] Range planes_of(const Decomposition& decomposition, const Grid& grid, int slab);

/// The columns of a plane whose pencils a slab transforms.
[[nodiscard]] Range columns_of(const Decomposition& decomposition, Index plane_columns, int slab);

/// The weights of the borrowed planes, rising to nearly 1 next to the slab.
[[nodiscard]] std::vector<float> bell(int overlap);

/// A slab's pencils when it cannot address the other slabs, or has a basis of its own. It works
/// on its columns in parts, so that one part travels while another is transformed.
struct PencilPlan {
  /// What goes to a peer, from this slab's work field. Planes count from the slab's first.
  struct OutgoingBlock {
    int peer;
    Range planes;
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
  /// Where a position along the pencil lies: in a plane of the slab, or in a row of the buffer.
  struct Place {
    bool borrowed;
    Index plane;
  };

  std::vector<Part> parts;
  std::vector<IncomingPlanes> incoming;
  std::vector<Place> line;
  /// Empty for the global transform, whose results go back to where they came from.
  std::vector<float> taper;
  /// The positions whose results count.
  Range kept;

  /// A buffer is free again once its results have left, two parts later.
  [[nodiscard]] Index buffers() const;
  /// The most that a part borrows of a field, and the most that it lends.
  [[nodiscard]] Index buffer_bins() const;
  [[nodiscard]] Index outgoing_bins() const;
};

[[nodiscard]] PencilPlan plan_pencils(const Decomposition& decomposition, const Grid& grid,
                                      Index plane_columns, int slab);

/// The most slabs that check_decomposition accepts with this Decomposition::overlap.
[[nodiscard]] int most_slabs(const Grid& grid, int overlap);

}  // namespace sonotile::core

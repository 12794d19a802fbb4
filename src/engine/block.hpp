#pragma once

#include <algorithm>
#include <optional>

#include "base/grid.hpp"

namespace sonotile::core {

/// Evenly spaced runs of the grid's rows. A slab numbers them from 0, in the grid's order.
struct RowRuns {
  // NOLINTNEXTLINE(misc-explicit-constructor): most slabs have one run.
  RowRuns(Range first_run, Index runs = 1, Index spacing = 0)
      : first(first_run), count(runs), stride(spacing) {}
  RowRuns(Index begin, Index end) : RowRuns(Range{begin, end}) {}

  [[nodiscard]] Index size() const { return count * first.size(); }
  [[nodiscard]] Range run(Index number) const {
    return {first.begin + number * stride, first.end + number * stride};
  }
  /// The slab's number of a run's first row.
  [[nodiscard]] Index start_of(Index number) const { return number * first.size(); }
  [[nodiscard]] Index in_grid(Index own_row) const {
    return run(own_row / first.size()).begin + own_row % first.size();
  }
  /// The slab's number of a row of the grid, if it has that row.
  [[nodiscard]] std::optional<Index> own(Index row) const {
    const Index number =
        count == 1 ? 0 : std::clamp<Index>((row - first.begin) / stride, 0, count - 1);
    if (!run(number).contains(row)) return std::nullopt;
    return start_of(number) + row - run(number).begin;
  }

  Range first;
  Index count;
  Index stride;
};

/// The part of the grid that a slab holds: the same rows of some consecutive planes. Those are all
/// rows, unless the local decomposition cuts along y too.
struct Block {
  Range planes;
  /// Within a plane.
  Range rows;
  /// The rows that it borrows from each neighbour along y. 0 if it has whole planes.
  int overlap = 0;

  [[nodiscard]] Index row_count() const { return planes.size() * rows.size(); }
};

}  // namespace sonotile::core

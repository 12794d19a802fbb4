#pragma once

#include <cstddef>
#include <vector>

#include "ferry/exchange.hpp"

namespace ferry {

/// One axis of a Cartesian grid.
struct Axis {
  std::size_t points = 0;  ///< In the whole grid, without halos.
  int ranks = 0;           ///< The number of parts that the axis is cut into; 0 lets ferry choose.
  std::size_t halo = 1;    ///< The width of the halo on either side, in points.
  bool periodic = false;
};

struct GridOptions {
  /// Halos include their edges and corners, as a 9-point or 27-point stencil needs.
  bool corners = false;
  /// Ranks count along the last axis first, and not along the first. That is the order of
  /// `MPI_Cart_create` for a code that lists its axes as they are listed here.
  bool last_axis_first = false;
};

/// One endpoint's part of a grid. Each list has an entry for each axis.
struct Subdomain {
  /// The number of elements in the endpoint's array.
  [[nodiscard]] std::size_t elements() const;

  std::vector<int> position;         ///< Among the ranks.
  std::vector<std::size_t> first;    ///< The index in the whole grid of the first point it owns.
  std::vector<std::size_t> size;     ///< The points that it owns.
  std::vector<std::size_t> extents;  ///< Its array: the points that it owns and both halos.
};

/// A Cartesian grid that is cut into a box for each endpoint. It is plain data, which no call
/// communicates. The first axis is the one whose points are adjacent in memory. Where an axis does
/// not divide evenly, its first parts have one point more.
class Grid {
 public:
  static constexpr std::size_t axis_limit = 7;

  /// Axes whose `ranks` is 0 are cut so that the halos are smallest. Throws if the parts cannot
  /// number `endpoints`, or if one would be narrower than the halo.
  Grid(const std::vector<Axis>& axes, int endpoints, GridOptions options = {});

  /// The axes, with the chosen `ranks`.
  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  [[nodiscard]] Subdomain subdomain(int endpoint) const;
  /// The endpoint `steps` further along an axis, or `no_peer` beyond an edge.
  [[nodiscard]] int neighbour(int endpoint, std::size_t axis, int steps) const;

  /// The plan that fills the halos of an endpoint's array from its neighbours. Halos beyond an edge
  /// that is not periodic are left alone. A code that swaps arrays lists all of them.
  [[nodiscard]] Plan halo(int endpoint, const Stream* stream, std::size_t element_bytes,
                          const std::vector<void*>& arrays) const;

 private:
  [[nodiscard]] int rank_stride(std::size_t axis) const;

  std::vector<Axis> axes_;
  int endpoints_;
  GridOptions options_;
};

}  // namespace ferry

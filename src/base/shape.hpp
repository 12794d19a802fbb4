#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/grid.hpp"

namespace sonotile::core {

/// The extents of an array, slowest dimension first. Empty for rank 0.
using Shape = std::vector<Index>;

/// A block of an array: a range for each dimension.
using Box = std::vector<Range>;

/// Saturates at the largest Index, because a file may declare any shape.
[[nodiscard]] Index element_count(const Shape& shape);
[[nodiscard]] Shape shape_of(const Box& box);
/// (Nz, Ny, Nx).
[[nodiscard]] Shape field_shape(const Grid& grid);
/// Whether the two differ only by dimensions of length 1, and so order their elements alike.
[[nodiscard]] bool same_layout(const Shape& a, const Shape& b);
/// As in "(1, 20, 30)".
[[nodiscard]] std::string describe(const Shape& shape);

/// The boxes that hold a run of consecutive elements, in order.
[[nodiscard]] std::vector<Box> boxes_of_run(const Shape& shape, Range elements);

/// The box that is all of an array.
[[nodiscard]] Box whole_box(const Shape& shape);
/// Cuts a box along the edges of chunks of this shape, and visits the pieces in order.
void for_each_chunk(const Box& box, const Shape& chunk,
                    const std::function<void(const Box&)>& visit);

}  // namespace sonotile::core

#include "base/shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/text.hpp"

namespace sonotile::core {
namespace {

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// The largest box that starts at the run's first element and stays within the run.
Box leading_box(const Shape& shape, Range elements) {
  Box box(shape.size());
  Index stride = 1;
  bool growing = true;
  for (std::size_t d = shape.size(); d-- > 0;) {
    const Index start = elements.begin / stride % shape[d];
    const Index length =
        growing ? std::clamp<Index>(elements.size() / stride, 1, shape[d] - start) : 1;
    box[d] = {start, start + length};
    growing = growing && length == shape[d];
    stride *= shape[d];
  }
  return box;
}

}  // namespace

Index element_count(const Shape& shape) {
  Index count = 1;
  for (const Index extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) count = std::numeric_limits<Index>::max();
  }
  return count;
}

Shape shape_of(const Box& box) {
  Shape shape;
  for (const Range& range : box) shape.push_back(range.size());
  return shape;
}

Shape field_shape(const Grid& grid) {
  return {grid.axes[2].points, grid.axes[1].points, grid.axes[0].points};
}

bool same_layout(const Shape& a, const Shape& b) { return squeezed(a) == squeezed(b); }

std::string describe(const Shape& shape) { return formatted("({})", fmt::join(shape, ", ")); }

std::vector<Box> boxes_of_run(const Shape& shape, Range elements) {
  std::vector<Box> boxes;
  while (elements.size() > 0) {
    boxes.push_back(leading_box(shape, elements));
    elements.begin += element_count(shape_of(boxes.back()));
  }
  return boxes;
}

Box whole_box(const Shape& shape) {
  Box box;
  for (const Index extent : shape) box.push_back({0, extent});
  return box;
}

void for_each_chunk(const Box& box, const Shape& chunk,
                    const std::function<void(const Box&)>& visit) {
  Box piece = box;
  const std::function<void(std::size_t)> cut = [&](std::size_t d) {
    if (d == box.size()) {
      visit(piece);
      return;
    }
    for (Index begin = box[d].begin; begin < box[d].end; begin = piece[d].end) {
      piece[d] = {begin, begin + std::min(box[d].end - begin, chunk[d] - begin % chunk[d])};
      cut(d + 1);
    }
  };
  cut(0);
}

}  // namespace sonotile::core

#include "engine/radial.hpp"

namespace sonotile::core {
namespace {

Image image_beyond(Continuation continuation, Index points, Index position) {
  switch (continuation) {
    case Continuation::periodic:
      return {position - points, 1};
    case Continuation::even:
      return position == points ? Image{0, 0} : Image{2 * points - position, -1};
    case Continuation::staggered_odd:
      return {2 * points - 1 - position, 1};
    case Continuation::staggered_even:
      return {2 * points - 1 - position, -1};
  }
  return {};
}

}  // namespace

std::vector<Image> continued_line(Continuation continuation, Index points) {
  std::vector<Image> line(2 * points);
  for (Index position = 0; position < points; ++position) {
    line[position] = {position, 1};
    line[points + position] = image_beyond(continuation, points, points + position);
  }
  return line;
}

std::vector<float> inverse_radii(const Axis& radius) {
  std::vector<float> values(radius.points);
  for (Index j = 0; j < radius.points; ++j) {
    values[j] = static_cast<float>(1 / ((static_cast<double>(j) + 0.5) * radius.spacing));
  }
  return values;
}

}  // namespace sonotile::core

#include "io/input_contents.hpp"

#include "model/error.hpp"

namespace sonotile {

Shape InputContents::shape(const std::string& name) const {
  std::optional<Shape> found = find(name);
  if (!found) throw Error("dataset {} is missing", name);
  return *std::move(found);
}

void InputContents::require_scalar(const std::string& name) const {
  if (const Shape found = shape(name); element_count(found) != 1) {
    throw Error("{} has shape {}; it must be a single value", name, describe(found));
  }
}

Index InputContents::integer(const std::string& name, Index lowest, Index highest) const {
  require_scalar(name);
  const Index value = integers(name).at(0);
  if (lowest <= value && value <= highest) return value;
  if (highest == std::numeric_limits<Index>::max()) {
    throw Error("{} is {}; it must be at least {}", name, value, lowest);
  }
  throw Error("{} is {}; it must be from {} to {}", name, value, lowest, highest);
}

float InputContents::real(const std::string& name, Bound bound) const {
  require_scalar(name);
  const std::vector<float> value = reals(name);
  if (find_violation(value, bound)) {
    throw Error("{} is {}; it must be {}", name, value.at(0), describe(bound));
  }
  return value.at(0);
}

std::vector<Index> InputContents::positions(const std::string& name, const Grid& grid) const {
  if (element_count(shape(name)) == 0) return {};
  std::vector<Index> list = integers(name);
  const Index points = grid.points();
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i] < 1 || list[i] > points) {
      throw Error("{} is {} at entry {}; it must be from 1 to {}, the number of grid points", name,
                  list[i], i + 1, points);
    }
    --list[i];
  }
  return list;
}

}  // namespace sonotile

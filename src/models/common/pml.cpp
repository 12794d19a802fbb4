#include "models/common/pml.hpp"

#include <algorithm>
#include <cmath>

namespace sonotile::core {

std::vector<float> pml_table(const Axis& along, double offset,
                             const std::function<double(double grading)>& value) {
  const auto thickness = static_cast<double>(std::max<Index>(1, along.pml_size));
  const auto factor = [&](double cells) {
    return static_cast<float>(value(std::pow(cells / thickness, 4)));
  };
  std::vector<float> profile(along.points, factor(0));
  for (Index j = 0; j < along.pml_size; ++j) {
    profile[along.points - along.pml_size + j] = factor(static_cast<double>(j) + 1 + offset);
    if (!along.radial) profile[j] = factor(thickness - static_cast<double>(j) - offset);
  }
  return profile;
}

}  // namespace sonotile::core

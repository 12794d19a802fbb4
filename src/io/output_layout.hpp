#pragma once

#include <string>
#include <vector>

#include "base/shape.hpp"
#include "models/common/recording.hpp"

namespace sonotile::core {

/// Where one result goes in the output file.
struct ResultLayout {
  Result result;
  std::string name;
  /// A group with a member for each cuboid, or else one dataset.
  bool grouped = false;
  std::vector<Shape> shapes;
};

/// Every result that the recording asks for.
[[nodiscard]] std::vector<ResultLayout> output_layout(const Problem& problem,
                                                      const Recording& recording);
/// The size of those results, uncompressed. A double, as it may be absurd.
[[nodiscard]] double result_bytes(const std::vector<ResultLayout>& layout);

}  // namespace sonotile::core

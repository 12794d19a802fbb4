#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/backend.hpp"

namespace sonotile::core {

/// A point's segment is stored in one byte.
inline constexpr int most_segments = 256;

/// Sorts points into segments, within each of which some maps are constant. A medium made of a few
/// materials then takes one byte a point, however many maps describe it. The maps and the labels
/// are in the back end's memory.
class Segmentation {
 public:
  Segmentation(Backend& backend, Index points) : backend_(backend), points_(points) {}

  /// Splits the segments until the map is constant in each, and returns its number. If that
  /// would take too many segments, nothing changes.
  std::optional<int> add(const float* map);

  [[nodiscard]] int size() const {
    return tables_.empty() ? 1 : static_cast<int>(tables_[0].size());
  }
  /// The value of a map in each segment.
  [[nodiscard]] const std::vector<float>& table(int map) const { return tables_.at(map); }
  /// The segment of each point, which from now on lives as long as the back end.
  [[nodiscard]] const std::uint8_t* keep_labels() { return labels_.release(); }

 private:
  Backend& backend_;
  Index points_;
  /// Null until there is a map.
  Temporary<std::uint8_t> labels_;
  std::vector<std::vector<float>> tables_;
};

}  // namespace sonotile::core

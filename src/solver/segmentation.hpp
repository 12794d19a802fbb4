#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/problem.hpp"
#include "support/thread_pool.hpp"

namespace sonotile::core {

/// A point's segment is stored in one byte.
inline constexpr int most_segments = 256;

/// Sorts points into segments, within each of which some maps are constant. A medium
/// made of a few materials then takes one byte a point, however many maps describe it.
class Segmentation {
 public:
  /// Gives a map's values at some points. They need last only until the next call.
  using Reader = std::function<std::span<const float>(Range points)>;

  /// Maps are read in pieces of `piece` points.
  Segmentation(Index points, Index piece, ThreadPool& pool);

  /// Splits the segments until the map is constant in each, and returns its number. If that
  /// would take too many segments, nothing changes.
  std::optional<int> add(const Reader& read);

  [[nodiscard]] int size() const {
    return tables_.empty() ? 1 : static_cast<int>(tables_[0].size());
  }
  /// The value of a map in each segment.
  [[nodiscard]] const std::vector<float>& table(int map) const { return tables_.at(map); }
  /// The segment of each point.
  [[nodiscard]] std::span<const std::uint8_t> labels() const;

 private:
  Index points_;
  Index piece_;
  ThreadPool& pool_;
  /// Null until there is a map. Not vectors, so that pages are touched only when they are used.
  std::unique_ptr<std::uint8_t[]> labels_;
  std::vector<std::vector<float>> tables_;
};

}  // namespace sonotile::core

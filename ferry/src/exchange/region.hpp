#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "ferry/exchange.hpp"

namespace ferry {

/// The memory of a block in its simplest form: axes that continue one another are merged.
struct Region {
  /// Throws `Failure::invalid_argument` with words that follow "the block".
  static Region of(const Block& block);

  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] bool contiguous() const { return axes.empty(); }
  /// An axis that the region lacks has one step.
  [[nodiscard]] Stride axis(std::size_t index) const;

  /// Calls `visit` with the start of each part of the region that spans its first `inner` axes.
  void for_each_part(std::size_t inner, const std::function<void(std::byte*)>& visit) const;

  std::byte* data = nullptr;
  std::size_t run = 0;       ///< Contiguous bytes.
  std::vector<Stride> axes;  ///< Each has at least two steps.
  int tag = 0;
  bool plain = true;  ///< The block had runs and a pitch, and no further axes.
};

[[nodiscard]] bool is_empty(const Block& block);

/// What one end of a leg tells the other of a region.
struct Outline {
  static Outline of(const Region& region);

  std::size_t bytes;
  std::size_t run;
  int axes;
  int tag;
  bool plain;
};

// Whether a leg goes as one packed message, in place of a copy or a message for each region. The
// answers are the same at both ends.

/// Some pair of regions is more than one strided copy can join.
[[nodiscard]] bool needs_packing(const std::vector<Outline>& mine,
                                 const std::vector<Outline>& theirs);
/// The regions are small, or their runs are short.
[[nodiscard]] bool gains_by_packing(const std::vector<Outline>& mine,
                                    const std::vector<Outline>& theirs);

}  // namespace ferry

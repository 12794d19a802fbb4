#pragma once

#include <fmt/ranges.h>

#include <string>
#include <type_traits>
#include <vector>

#include "base/text.hpp"
#include "engine/slab_view.hpp"

// Spells a model's traits as source text, for Kernel::spell_traits. Take a struct apart with a
// structured binding, so that a member which is added later cannot be forgotten.

namespace sonotile::core::gpu {

/// A number, a bool, an enumerator, an array of those, or text that is spelt already.
template <typename T>
[[nodiscard]] std::string spelt(const T& value) {
  if constexpr (std::is_array_v<T>) {
    std::vector<std::string> items;
    for (const auto& item : value) items.push_back(spelt(item));
    return formatted("{{{}}}", fmt::join(items, ", "));
  } else if constexpr (std::is_enum_v<T>) {
    return formatted("Enumerator{{{}}}", ordinal(value));
  } else {
    return formatted("{}", value);
  }
}

template <typename... Members>
[[nodiscard]] std::string initialiser(const Members&... members) {
  return formatted("{{{}}}", fmt::join(std::vector{spelt(members)...}, ", "));
}

[[nodiscard]] inline std::string initialiser_of(const SlabShape& shape) {
  const auto& [dimensions, points, work_fields, pitch, plane_gap, borrowed_rows, odd_rows, row_ends,
               order] = shape;
  const auto& [low_end, high_begin, stored] = row_ends;
  return initialiser(dimensions, points, work_fields, pitch, plane_gap, borrowed_rows, odd_rows,
                     initialiser(low_end, high_begin, stored),
                     initialiser(order.stride, order.run));
}

}  // namespace sonotile::core::gpu

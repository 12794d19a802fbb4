#pragma once

#include <fmt/ranges.h>

#include <cmath>
#include <sonotile/error.hpp>
#include <sonotile/field.hpp>
#include <string_view>

#include "base/text.hpp"

// Refusals of the caller's arguments, which name them.

namespace sonotile::api {

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::invalid_input, core::formatted(format, std::forward<Args>(args)...));
}

inline double positive(std::string_view name, double value) {
  if (!(value > 0 && std::isfinite(value))) {
    refuse("{} is {}; it must be positive and finite", name, value);
  }
  return value;
}

/// For a list that is empty, or has a finite value for each element.
inline void require_one_each(std::string_view name, const std::vector<double>& values,
                             Index elements) {
  if (!values.empty() && std::ssize(values) != elements) {
    refuse("{} has {} values, but the source has {} elements or points", name, values.size(),
           elements);
  }
  for (const double value : values) {
    if (!std::isfinite(static_cast<float>(value)))
      refuse("{} holds {}; it must be finite", name, value);
  }
}

/// As in "(64, 48)".
inline std::string spelled(const std::vector<Index>& shape) {
  return core::formatted("({})", fmt::join(shape, ", "));
}

/// The number of values in an array of this shape.
inline Index count_of(const std::vector<Index>& shape) {
  Index count = 1;
  for (const Index size : shape) {
    if (size < 0 || __builtin_mul_overflow(count, size, &count) || count > Index{1} << 48) {
      refuse("the shape {} is not possible; an array has at most 2^48 values", spelled(shape));
    }
  }
  return count;
}

}  // namespace sonotile::api

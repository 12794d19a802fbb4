#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ferry/error.hpp"

namespace ferry {

/// Joins strings and integers.
template <typename... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  const auto append = [&result]<typename Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      result += std::to_string(part);
    } else {
      result += part;
    }
  };
  (append(parts), ...);
  return result;
}

template <typename... Parts>
[[noreturn]] void fail(Failure failure, const Parts&... parts) {
  throw Error(failure, text(parts...));
}

/// The pieces between separators, without empty ones.
std::vector<std::string> split(std::string_view list, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// The message for an `errno` value.
std::string system_message(int error);

}  // namespace ferry

#pragma once

#include <fmt/format.h>

#include <string>

namespace sonotile {

[[nodiscard]] std::string formatted_from(fmt::string_view format, fmt::format_args arguments);

/// fmt::format, whose engine is compiled once here. The library is linked from its headers, so
/// every file that called fmt::format itself would take seconds longer to build.
template <typename... Args>
[[nodiscard]] std::string formatted(fmt::format_string<Args...> format, Args&&... args) {
  return formatted_from(format, fmt::make_format_args(args...));
}

}  // namespace sonotile

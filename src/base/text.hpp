#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace sonotile::core {

[[nodiscard]] std::string formatted_from(fmt::string_view format, fmt::format_args arguments);

/// fmt::format, whose engine is compiled once here. The library is linked from its headers, so
/// every file that called fmt::format itself would take seconds longer to build.
template <typename... Args>
[[nodiscard]] std::string formatted(fmt::format_string<Args...> format, Args&&... args) {
  return formatted_from(format, fmt::make_format_args(args...));
}

/// As in "1.5 GiB".
[[nodiscard]] std::string describe_bytes(double bytes);

/// One line of valid UTF-8: control characters and stray bytes become escapes such as \n and \xff,
/// and the middle of a very long text is left out.
[[nodiscard]] std::string printable(std::string_view text);

/// "1 step", "2 steps".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

}  // namespace sonotile::core

#include "base/text.hpp"

#include <fmt/ranges.h>

#include <array>

namespace sonotile::core {
namespace {

/// Bytes kept at each end of a long line. Escaping makes at most four of each.
constexpr std::size_t kept_end_bytes = 1000;

/// Quotes and backslashes stay as they are.
std::string escaped(std::string_view text) {
  const std::size_t end = text.find_first_of("\"\\");
  // Version 8 of fmt escapes only the strings of a range, which it prints as ["text"].
  const std::string list = formatted("{}", std::array{text.substr(0, end)});
  std::string line = list.substr(2, list.size() - 4);
  return end == std::string_view::npos ? line : line + text[end] + escaped(text.substr(end + 1));
}

}  // namespace

std::string formatted_from(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return formatted("{:.3g} {}", bytes, units.at(unit));
}

std::string printable(std::string_view text) {
  if (text.size() <= 2 * kept_end_bytes) return escaped(text);
  return escaped(text.substr(0, kept_end_bytes)) + " ... " +
         escaped(text.substr(text.size() - kept_end_bytes));
}

}  // namespace sonotile::core

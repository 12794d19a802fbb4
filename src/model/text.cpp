#include "model/text.hpp"

#include <array>

namespace sonotile::core {
namespace {

/// Bytes kept at each end of a long line. Escaping makes at most four of each.
constexpr std::size_t kept_end_bytes = 1000;

/// The length of the well-formed UTF-8 character that starts `text`; 0 if there is none, or if it
/// is a control character or a line separator.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;

  unsigned code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6U | static_cast<unsigned>(byte & 0x3f);
  }
  const unsigned lowest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  const bool separator = code == 0x2028 || code == 0x2029;
  return code < lowest || code > 0x10ffff || surrogate || separator ? 0 : length;
}

std::string escaped(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length > 0) {
      line += text.substr(0, length);
    } else if (text.front() == '\n') {
      line += "\\n";
    } else {
      line += formatted("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return line;
}

}  // namespace

std::string formatted_from(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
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

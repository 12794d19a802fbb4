#include "base/settings.hpp"

namespace sonotile::core {
namespace {

// Control characters mark a setting, so that a message stays plain text for exceptions and ranks.
constexpr std::string_view opening = "\x10\x02";
constexpr char separator = '\x1f';
constexpr char closing = '\x03';

}  // namespace

std::string setting(std::string_view name, std::string_view value) {
  return std::string(opening).append(name).append(1, separator).append(value).append(1, closing);
}

std::string spell_settings(std::string_view message, const Spelling& spelling) {
  std::string spelt;
  for (;;) {
    const std::size_t start = message.find(opening);
    const std::size_t middle = message.find(separator, start);
    const std::size_t end = message.find(closing, middle);
    if (end == std::string_view::npos) return spelt.append(message);
    const std::size_t name = start + opening.size();
    spelt.append(message.substr(0, start));
    spelt +=
        spelling(message.substr(name, middle - name), message.substr(middle + 1, end - middle - 1));
    message.remove_prefix(end + 1);
  }
}

}  // namespace sonotile::core

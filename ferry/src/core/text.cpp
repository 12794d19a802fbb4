#include "core/text.hpp"

#include <algorithm>
#include <system_error>

namespace ferry {

std::vector<std::string> split(std::string_view list, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find(separator, start), list.size());
    if (end > start) pieces.emplace_back(list.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string result;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) result += separator;
    result += piece;
  }
  return result;
}

std::string system_message(int error) { return std::generic_category().message(error); }

}  // namespace ferry

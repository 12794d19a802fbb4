#include "model/text.hpp"

namespace sonotile {

std::string formatted_from(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

}  // namespace sonotile

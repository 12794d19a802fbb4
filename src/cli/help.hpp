#pragma once

#include <string>

namespace sonotile::core {

/// What --help and --version print, with the last newline.
[[nodiscard]] std::string help_text();
[[nodiscard]] std::string version_text();

}  // namespace sonotile::core

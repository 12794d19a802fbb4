#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sonotile::core {

/// The names of this process's environment variables.
[[nodiscard]] std::vector<std::string> variable_names();

/// The error for a variable that sets no option, although its name is close to an option's. Other
/// names that begin with SONOTILE_ are left to scripts and module files.
[[nodiscard]] std::optional<std::string> misspelling_in(std::string_view name);

}  // namespace sonotile::core

#pragma once

#include <functional>
#include <string>
#include <string_view>

// A message names a setting without saying how it is spelt, since the command line calls "--slabs"
// what the library calls "slabs". Whoever shows the message spells its settings.

namespace sonotile::core {

/// Stands for a setting in a message, with a value if one is given. `name` is the library's.
[[nodiscard]] std::string setting(std::string_view name, std::string_view value = {});

using Spelling = std::function<std::string(std::string_view name, std::string_view value)>;

[[nodiscard]] std::string spell_settings(std::string_view message, const Spelling& spelling);

}  // namespace sonotile::core

#pragma once

#include <string>
#include <string_view>

namespace sonotile::core {

/// A message of the solver, with its settings spelt as flags and datasets.
[[nodiscard]] std::string in_flags(std::string_view message);

}  // namespace sonotile::core

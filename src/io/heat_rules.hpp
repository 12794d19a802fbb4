#pragma once

#include "io/input_contents.hpp"
#include "models/heat/problem.hpp"

namespace sonotile::core {

/// Checks everything of a heat input but the values of its fields. Throws an Error.
[[nodiscard]] heat::Problem validate_heat_input(const InputContents& contents);

}  // namespace sonotile::core

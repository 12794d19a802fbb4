#pragma once

#include <string>

#include "model/problem.hpp"

// A problem in words, for the log.

namespace sonotile {

[[nodiscard]] std::string describe_grid(const Problem& problem);
[[nodiscard]] std::string describe_physics(const Problem& problem);

}  // namespace sonotile

#pragma once

#include <span>
#include <string>

namespace sonotile::core {

/// `sonotile plot` and `plan`: replaces this process with the Python package, or throws an Error.
[[noreturn]] void become_python(std::span<const std::string> arguments);

}  // namespace sonotile::core

#pragma once

#include <span>
#include <string>

namespace sonotile::core {

/// `sonotile plot`: replaces this process with the Python package, or throws an Error.
[[noreturn]] void become_plotter(std::span<const std::string> arguments);

}  // namespace sonotile::core

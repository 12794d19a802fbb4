#pragma once

#include <optional>
#include <sonotile/hardware.hpp>
#include <string>

namespace sonotile::core {

/// The user's options, and what only a program that owns its process may ask for.
struct HardwareRequest : HardwareOptions {
  /// k-Wave's -g: exactly this GPU.
  std::optional<int> gpu;
  /// The default loads no cuFile, which changes the environment.
  std::string storage = "staged";
  /// Whether it may bind the calling thread, and change the CUDA context that others share.
  bool owns_process = false;
};

}  // namespace sonotile::core

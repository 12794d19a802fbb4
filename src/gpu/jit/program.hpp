#pragma once

#include <string>
#include <vector>

#include "base/source_file.hpp"

namespace sonotile::core::jit {

/// Everything that is compiled into one module.
struct Program {
  std::string name;  ///< The source's file name in messages.
  std::string source;
  std::vector<SourceFile> headers{};
  /// NVRTC's options, less the architecture. "--ptxas-options=-v" logs the kernels' resources.
  std::vector<std::string> options{};
};

/// Where a module is to run, in the driver's notation.
struct Target {
  int architecture = 0;    ///< 90 for compute capability 9.0.
  int driver_version = 0;  ///< 12040 for a driver of CUDA 12.4.
};

struct Binary {
  std::string image;  ///< A cubin or PTX; `image.data()` is what cuModuleLoadData takes.
  std::string log;    ///< What the compiler said, kept with the cache entry.
  bool from_cache = false;
};

}  // namespace sonotile::core::jit

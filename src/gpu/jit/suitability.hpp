#pragma once

#include <string>
#include <vector>

#include "gpu/jit/program.hpp"

namespace sonotile::core::jit {

/// What one release of NVRTC can do.
struct Release {
  int major = 0;
  int minor = 0;
  std::vector<int> architectures{};
};

/// What to ask NVRTC for.
struct Output {
  int architecture = 0;
  bool ptx = false;  ///< For a device that NVRTC does not know: the driver finishes the job.
};

/// How a release serves a target, or why it cannot.
struct Suitability {
  Output output{};
  std::string obstacle{};  ///< Empty if it can.
};

Suitability assess(const Release& release, const Target& target);

/// "sm_90" for a cubin, "compute_90" for PTX.
std::string architecture_name(Output output);

}  // namespace sonotile::core::jit

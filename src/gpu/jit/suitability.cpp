#include "gpu/jit/suitability.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sonotile::core::jit {

Suitability assess(const Release& release, const Target& target) {
  int nearest = 0;
  for (const int architecture : release.architectures)
    if (architecture <= target.architecture) nearest = std::max(nearest, architecture);
  if (nearest == 0)
    return {.obstacle =
                formatted("NVRTC {}.{} no longer supports compute capability {}.{}", release.major,
                          release.minor, target.architecture / 10, target.architecture % 10)};

  // A driver runs the cubins of its whole major version, but reads no PTX newer than itself.
  const bool ptx = nearest != target.architecture;
  const int needed = 1000 * release.major + (ptx ? 10 * release.minor : 0);
  if (target.driver_version < needed)
    return {.obstacle = formatted("NVRTC {}.{} is too new for a driver of CUDA {}.{}",
                                  release.major, release.minor, target.driver_version / 1000,
                                  target.driver_version % 1000 / 10)};
  return {.output = {nearest, ptx}};
}

std::string architecture_name(Output output) {
  return formatted("{}_{}", output.ptx ? "compute" : "sm", output.architecture);
}

}  // namespace sonotile::core::jit

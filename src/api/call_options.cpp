#include "api/call_options.hpp"

#include <algorithm>
#include <ferry/fabric.hpp>

#include "api/checks.hpp"

namespace sonotile::api {

core::HardwareRequest request_for(const HardwareOptions& options) {
  core::HardwareRequest request{options};
  const auto at_least_1 = [](std::string_view name, const auto& value) {
    if (value && *value < 1) refuse("{} is {}; it must be at least 1", name, *value);
  };
  at_least_1("slabs", options.slabs);
  at_least_1("threads", options.threads);
  at_least_1("overlap", options.overlap);
  at_least_1("max_gpu_memory", options.max_gpu_memory);
  if (options.overlap && !options.local_decomposition) {
    refuse("overlap needs the local decomposition");
  }
  if (options.blocks) {
    if (!options.local_decomposition) refuse("blocks needs the local decomposition");
    at_least_1("blocks", std::optional(std::ranges::min(*options.blocks)));
  }
  (void)ferry::parse_transport(options.transport);
  for (const int gpu : options.gpus) {
    if (gpu >= 0 && std::ranges::count(options.gpus, gpu) == 1) continue;
    refuse("gpus has {}; it takes numbers from 0, each once", gpu);
  }
  if (options.all_gpus || !options.gpus.empty()) {
    if (options.backend == BackendChoice::cpu) refuse("gpus is given, but backend is the CPU");
    request.backend = BackendChoice::gpu;
  }
  return request;
}

}  // namespace sonotile::api

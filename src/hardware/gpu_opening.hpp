#pragma once

#include <ferry/communicator.hpp>
#include <string>
#include <vector>

#include "gpu/device.hpp"
#include "hardware/gpu_choice.hpp"
#include "hardware/request.hpp"

// Finds out which GPUs are usable and how much room they have, and opens those that are chosen.

namespace sonotile::core {

/// One rank's GPUs.
struct OpenGpus {
  std::vector<gpu::Device> devices;
  /// The ranks on each of them, this one included.
  int sharers = 1;
  std::vector<std::string> warnings;
};

/// Collective. Throws a ferry::Error on all ranks if any of them gets no GPU.
[[nodiscard]] OpenGpus open_gpus(const HardwareRequest& options, const ferry::Communicator& ranks,
                                 const GpuDemand& demand);

/// The bytes that a run may allocate on the GPU now, within --max_gpu_memory.
[[nodiscard]] Index room_on(const gpu::Device& device, const HardwareRequest& options);

}  // namespace sonotile::core

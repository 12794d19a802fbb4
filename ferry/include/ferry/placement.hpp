#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ferry/communicator.hpp"
#include "ferry/context.hpp"
#include "ferry/inventory.hpp"

namespace ferry {

struct VisibleGpu {
  std::string uuid;
  bool near = true;  ///< The rank may run on a CPU of this GPU's NUMA node.
};

/// What one rank can see.
struct RankView {
  std::string host;
  int node = 0;
  std::vector<VisibleGpu> gpus;  ///< By that rank's ordinals.
};

struct RankPlace {
  RankView view;
  int local_rank = 0;
  std::optional<int> gpu;  ///< An ordinal of that rank's. None if it sees no GPU.
  int sharers = 0;         ///< The ranks on that GPU, this one included.
};

struct Placement {
  std::vector<RankPlace> ranks;
  int nodes = 0;
  std::vector<std::string> warnings;  ///< Shared GPUs, idle GPUs and ranks without one.
};

/// Gives each rank a GPU that it sees, spreading the ranks as evenly as their views allow. Ties go
/// to a near GPU, then to the lowest ordinal.
[[nodiscard]] Placement assign_gpus(const std::vector<RankView>& views);

enum class GpuNeed { optional, required };

/// Collective. Gathers the views and assigns the GPUs; every rank gets the same result. `visible`
/// is this rank's inventory, or a part of it, which `RankPlace::gpu` then indexes.
[[nodiscard]] Placement place(const Communicator& ranks, const std::vector<DeviceInfo>& visible,
                              GpuNeed need = GpuNeed::required);

/// Keeps the calling thread, and those it starts later, on the CPUs of the device's NUMA node that
/// it was allowed already. If there are none it changes nothing. Returns the CPUs it may now use.
/// Call it before allocating pinned memory.
std::vector<int> bind_near(const DeviceInfo& device);

/// Collective. Places the ranks, binds this thread near its GPU, and opens that GPU's primary
/// context. A rank without a driver or a GPU gets none, which to a `Fabric` means the host.
[[nodiscard]] std::optional<Context> open_gpu(const Communicator& ranks);

}  // namespace ferry

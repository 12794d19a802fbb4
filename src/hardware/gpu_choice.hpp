#pragma once

#include <ferry/placement.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hardware/capacity.hpp"
#include "hardware/request.hpp"

// Which GPUs a run takes, given the room on each: pure functions. A GPU's room is the number of
// bytes that the run may allocate on it.

namespace sonotile::core {

/// What a run of one process may do while it looks for a GPU. Each is optional.
struct GpuHooks {
  /// Narrows the footprint's bounds, which takes a while.
  std::function<void()> look_closer{};
  /// Begins to compile for one slab, while the first context starts. It must not throw.
  std::function<void(const Planner&)> anticipate{};
};

/// What a run asks of its GPUs.
struct GpuDemand {
  FootprintBySlabs footprint;
  /// The most slabs that the grid can be cut into.
  int most_slabs = 1;
  /// --slabs. Without it there is one slab for each GPU.
  std::optional<int> slabs;
  GpuHooks hooks{};

  /// More GPUs than this would have no slab.
  [[nodiscard]] int most_gpus() const { return std::min(slabs.value_or(most_slabs), most_slabs); }
  /// The memory that the busiest GPU needs when one process deals its slabs to `gpus` of them.
  [[nodiscard]] Footprint on_each_of(int gpus) const;
};

/// What one slab of a model takes on a back end, if the grid is cut so. `by_messages` says that the
/// slabs are known not to address each other's memory.
using SlabFootprint =
    std::function<Footprint(const Decomposition&, const Preferences&, bool by_messages)>;

[[nodiscard]] GpuDemand gpu_demand(const HardwareRequest& options, const Grid& grid,
                                   const SlabFootprint& footprint);

/// The fewest GPUs that hold one process's run whatever its medium turns out to be, as indices
/// into `rooms`, where earlier ones are preferred. If no set is sure to, the one that comes
/// nearest.
[[nodiscard]] std::vector<int> choose_gpus(const GpuDemand& demand, std::span<const Index> rooms);

/// The room on each usable GPU of one node, by UUID.
using RoomByGpu = std::map<std::string, Index>;

/// Narrows the views of one node's ranks, which need `need` bytes each, to the GPUs that they
/// should be placed on. Unusable GPUs go, and then the fullest, until every rank has room. If that
/// never happens, the result is what gives a rank the most.
[[nodiscard]] std::vector<ferry::RankView> without_full_gpus(std::vector<ferry::RankView> views,
                                                             const RoomByGpu& rooms, Index need);

}  // namespace sonotile::core

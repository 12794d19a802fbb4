#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gpu/cluster_tiling.hpp"
#include "gpu/plane_tiling.hpp"

// Which kernels some stages take. A plane stage has three forms: one kernel whose planes stay in
// clusters, one whose planes pass through the L2 cache, and three kernels.

namespace sonotile::core::gpu {

struct ClusterStage {
  const Kernel* rows = nullptr;
  ClusterJobs jobs;
  ClusterTiling tiling;

  [[nodiscard]] bool serves(const PlaneStage& stage) const;
};

struct StagePlan {
  std::vector<ClusterStage> clusters;
  /// The work on rows of the stages that pass through the cache, and their shape.
  std::vector<const Kernel*> whole_stages;
  std::optional<PlaneTiling> planes;
  std::vector<const Kernel*> others;
};

/// Takes clusters where the rules say so, and for other plane stages `planes`, if that is given.
[[nodiscard]] StagePlan plan_stages(std::span<const Stage> stages, const Geometry& geometry,
                                    const DeviceLimits& limits,
                                    const std::optional<PlaneTiling>& planes);
[[nodiscard]] StagePlan plan_stages(std::span<const Stage> stages, const Geometry& geometry,
                                    const DeviceLimits& limits);

}  // namespace sonotile::core::gpu

#include "gpu/stage_plan.hpp"

#include <algorithm>

#include "gpu/programs.hpp"

namespace sonotile::core::gpu {
namespace {

bool are_same(const ColumnJobs& a, const ColumnJobs& b) {
  return std::equal(a.jobs, a.jobs + a.count, b.jobs, b.jobs + b.count,
                    [](const ColumnJob& x, const ColumnJob& y) {
                      return x.field == y.field && x.factor == y.factor && x.branch == y.branch;
                    });
}

/// Adds the stage to `clusters` if it belongs there, and says whether it does.
bool take_cluster(const PlaneStage& stage, const Geometry& geometry, const DeviceLimits& limits,
                  std::vector<ClusterStage>& clusters) {
  if (std::ranges::any_of(clusters, [&](const ClusterStage& known) { return known.serves(stage); }))
    return true;
  const std::optional<ClusterJobs> jobs = cluster_jobs_of(stage);
  if (!jobs) return false;
  const auto tiling = choose_cluster_tiling(*geometry.traits, jobs->inputs(), limits);
  if (tiling) clusters.push_back({&stage.call.kernel(), *jobs, *tiling});
  return tiling.has_value();
}

}  // namespace

bool ClusterStage::serves(const PlaneStage& stage) const {
  return rows == &stage.call.kernel() && are_same(jobs.before, stage.before) &&
         are_same(jobs.after, stage.after);
}

StagePlan plan_stages(std::span<const Stage> stages, const Geometry& geometry,
                      const DeviceLimits& limits, const std::optional<PlaneTiling>& planes) {
  StagePlan plan{.planes = planes};
  std::vector<Stage> rest(stages.begin(), stages.end());
  std::erase_if(rest, [&](const Stage& stage) {
    const auto* plane = std::get_if<PlaneStage>(&stage);
    return plane != nullptr && take_cluster(*plane, geometry, limits, plan.clusters);
  });
  // The slowest to compile come first.
  std::ranges::stable_sort(plan.clusters, {}, [](const ClusterStage& stage) {
    return -stage.rows->registers.per_value;
  });

  const auto is_whole = [&](const Kernel& kernel) { return planes && kernel.joins_plane; };
  plan.whole_stages = kernels_of(rest);
  std::erase_if(plan.whole_stages, [&](const Kernel* kernel) { return !is_whole(*kernel); });
  std::erase_if(rest, [&](const Stage& stage) { return is_whole(kernel_of(stage)); });
  plan.others = kernels_of(rest);
  if (geometry.traits->borrowed_rows > 0 && std::ranges::count(plan.others, &forward_y) == 0)
    plan.others.push_back(&forward_y);
  if (plan.whole_stages.empty()) plan.planes.reset();
  return plan;
}

StagePlan plan_stages(std::span<const Stage> stages, const Geometry& geometry,
                      const DeviceLimits& limits) {
  return plan_stages(stages, geometry, limits, choose_plane_tiling(geometry, limits));
}

}  // namespace sonotile::core::gpu

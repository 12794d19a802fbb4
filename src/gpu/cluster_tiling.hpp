#pragma once

#include <optional>

#include "engine/stage.hpp"
#include "gpu/kernels/cluster_shape.hpp"
#include "gpu/tiling.hpp"

// Whether a plane stage keeps its planes in the shared memory of clusters, and in what shape. The
// choices are the same for every slab of a grid, since they affect the rounding.

namespace sonotile::core::gpu {

struct ClusterTiling {
  ClusterShape shape;
  /// In a block.
  int threads = warp;
  /// On a multiprocessor.
  int blocks = 1;
  /// Whether a cluster takes several tasks. Otherwise there is a cluster for each, as there must be
  /// if a task waits for another.
  bool loops = false;
  /// A model of the time, over that of a typical stage without clusters.
  double cost = 0;
};

/// Nothing if the stage's work or its transforms do not suit a cluster.
[[nodiscard]] std::optional<ClusterJobs> cluster_jobs_of(const PlaneStage& stage);

/// The shapes that fit the device and the rows' order, for tasks with so many inputs, best first.
/// There may be none.
[[nodiscard]] std::vector<ClusterTiling> cluster_candidates(const SlabShape& traits, int inputs,
                                                            const DeviceLimits& limits);

/// Nothing where other kernels would be faster.
[[nodiscard]] std::optional<ClusterTiling> choose_cluster_tiling(const SlabShape& traits,
                                                                 int inputs,
                                                                 const DeviceLimits& limits);

/// The order in which a strand's points lie side by side.
[[nodiscard]] RowOrder order_for(const ClusterShape& shape);

/// The order with the least time for a step. Any but the plain one slows the other kernels, and so
/// puts every stage in clusters.
[[nodiscard]] RowOrder choose_row_order(const SlabShape& traits, const DeviceLimits& limits);

[[nodiscard]] std::vector<Bin> cluster_twiddles(const ClusterShape& shape);

}  // namespace sonotile::core::gpu

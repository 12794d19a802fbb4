#pragma once

#include <optional>
#include <string>

#include "replayer.hpp"

// Times other shapes of the kernels than those that the rules choose.

namespace sonotile::core::bench {

[[nodiscard]] std::string describe(const gpu::Tiling& tiling);
[[nodiscard]] std::string describe(const gpu::PlaneTiling& tiling);
[[nodiscard]] std::string describe(const gpu::ClusterKernel& kernel, RowOrder order);
void print(const std::string& line);

/// Null if the plane stage has another form.
[[nodiscard]] const gpu::ClusterKernel* cluster_of(const gpu::KernelSet& kernels,
                                                   const Stage& stage);
[[nodiscard]] gpu::StagePlan without_clusters(Replayer& replayer,
                                              const std::optional<gpu::PlaneTiling>& planes);

/// Each prints the times of `count` shapes of every kernel of its kind.
void sweep_lines(Replayer& replayer, const gpu::Device& device, ThreadPool& pool,
                 std::size_t count);
void sweep_planes(Replayer& replayer, const gpu::Device& device, ThreadPool& pool,
                  std::size_t count);
void sweep_clusters(Replayer& replayer, const gpu::Device& device, ThreadPool& pool,
                    std::size_t count);

}  // namespace sonotile::core::bench

#pragma once

#include <ferry/kernel.hpp>
#include <ferry/memory.hpp>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "base/thread_pool.hpp"
#include "gpu/cluster_kernels.hpp"
#include "gpu/jit/compiler.hpp"
#include "gpu/kernels/arguments.hpp"
#include "gpu/plane_kernels.hpp"

namespace sonotile::core::gpu {

/// Begins to compile the kernels that some stages will take. See Planner::anticipate.
void anticipate_stages(const SlabShape& traits, int rows, bool own_pencils,
                       std::span<const Stage> stages, const DeviceLimits& limits,
                       const jit::Compiler& compiler);

/// The compiled kernels of one slab, and how stages become launches of them.
class KernelSet {
 public:
  /// Sees each launch, with the number of fields that it works on, just after it is queued.
  /// For the one kernel of a whole plane stage, `kernel` is null.
  using Observer = std::function<void(const Kernel* kernel, int fields)>;

  KernelSet(const ferry::Stream& stream, const DeviceLimits& limits, const SlabShape& traits,
            const SlabView& slab, std::span<const PencilView> parts);

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  [[nodiscard]] const DeviceLimits& limits() const { return limits_; }

  [[nodiscard]] std::span<const ClusterKernel> clusters() const { return clusters_; }

  /// Compiles what the stages take, side by side.
  void build(std::span<const Stage> stages, const jit::Compiler& compiler, ThreadPool& pool);
  void build(const StagePlan& plan, const jit::Compiler& compiler, ThreadPool& pool);
  /// Puts a kernel that was compiled for `tiling` in its place.
  const ferry::Kernel& load(const Kernel& kernel, const Tiling& tiling, const jit::Binary& binary);

  void run(const Stage& stage, const Frame& frame, const Observer& observe = {});

 private:
  struct Loaded {
    Tiling tiling;
    ferry::Kernel kernel;
    ferry::DeviceBuffer tables;
  };

  void run(const PlaneStage& stage, const Frame& frame, const Observer& observe);
  void run(const PencilStage& stage, const Frame& frame, const Observer& observe);
  void run(const PointStage& stage, const Frame& frame, const Observer& observe);
  /// False if the stage takes three kernels.
  bool run_as_one(const PlaneStage& stage, Range rows, const Frame& frame);
  void run_lines(const PencilStage& stage, const PencilView& view, const Observer& observe);
  void run_columns(const Kernel& kernel, const ColumnJobs& jobs, Range rows,
                   const Observer& observe);
  /// Completes the arguments, and gives `start` the loaded kernel and the shape of its launch.
  template <typename Start>
  void launch_lines(const Kernel& kernel, Index lines, int fields, LineArguments& arguments,
                    const Observer& observe, const Start& start);
  [[nodiscard]] const Loaded& loaded(const Kernel& kernel) const;

  const ferry::Stream& stream_;
  const SlabView& slab_;
  std::vector<PencilView> parts_;
  Geometry geometry_;
  DeviceLimits limits_;
  std::vector<ClusterKernel> clusters_;
  std::optional<PlaneKernels> planes_;
  std::map<const Kernel*, Loaded> kernels_;
  ferry::DeviceBuffer scratch_;
  bool backwards_ = false;
};

}  // namespace sonotile::core::gpu

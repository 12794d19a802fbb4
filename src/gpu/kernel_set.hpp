#pragma once

#include <array>
#include <ferry/kernel.hpp>
#include <ferry/memory.hpp>
#include <functional>
#include <optional>
#include <span>

#include "gpu/kernels/arguments.hpp"
#include "gpu/plane_kernels.hpp"
#include "jit/compiler.hpp"
#include "stages/schedule.hpp"
#include "support/thread_pool.hpp"

namespace sonotile::core::gpu {

/// Begins to compile the kernels of the plane stages, which are the slow ones. They need no
/// pencils.
void anticipate_plane_stages(const Geometry& geometry, std::span<const Stage> stages,
                             const ferry::DeviceInfo& device, const jit::Compiler& compiler);

/// The compiled kernels of one slab, and how stages become launches of them.
class KernelSet {
 public:
  /// Sees each launch, with the number of fields that it works on, just after it is queued.
  /// The one kernel of a whole plane stage has no Pass.
  using Observer = std::function<void(std::optional<Pass> pass, int fields)>;

  KernelSet(const ferry::Stream& stream, const SlabTraits& traits, const SlabView& slab,
            std::span<const PencilView> parts);

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  [[nodiscard]] const DeviceLimits& limits() const { return limits_; }

  /// Compiles what the stages take, side by side. With `planes`, those that can are one kernel.
  void build(std::span<const Stage> stages, const std::optional<PlaneTiling>& planes,
             const jit::Compiler& compiler, ThreadPool& pool);
  /// Puts a kernel that was compiled for `tiling` in its place.
  const ferry::Kernel& load(Pass pass, const Tiling& tiling, const jit::Binary& binary);

  void run(const Stage& stage, const Frame& frame, const Observer& observe = {});

 private:
  struct Loaded {
    Tiling tiling;
    ferry::Kernel kernel;
    ferry::DeviceBuffer tables;
  };

  void run(const PlaneStage& stage, const Frame& frame, const Observer& observe);
  void run(const PencilStage& stage, const Frame& frame, const Observer& observe);
  void run(const SampleStage& stage, const Frame& frame, const Observer& observe);
  void run(const SpreadStage& stage, const Frame& frame, const Observer& observe);
  void run(const EnergyStage& stage, const Frame& frame, const Observer& observe);
  void run_columns(Pass pass, const LineJobs& jobs, const Observer& observe);
  template <typename Arguments>
  void launch(Pass pass, Index lines, int fields, Arguments arguments, const Observer& observe);
  [[nodiscard]] const Loaded& loaded(Pass pass) const;

  const ferry::Stream& stream_;
  SlabView slab_;
  std::vector<PencilView> parts_;
  Geometry geometry_;
  DeviceLimits limits_;
  std::optional<PlaneKernels> planes_;
  std::array<std::optional<Loaded>, pass_count> kernels_;
  ferry::DeviceBuffer scratch_;
  bool backwards_ = false;
};

}  // namespace sonotile::core::gpu

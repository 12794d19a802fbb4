#pragma once

#include <array>
#include <ferry/kernel.hpp>
#include <ferry/memory.hpp>
#include <functional>
#include <optional>

#include "gpu/kernels/arguments.hpp"
#include "gpu/tiling.hpp"
#include "jit/compiler.hpp"
#include "stages/schedule.hpp"
#include "support/thread_pool.hpp"

namespace sonotile::gpu {

[[nodiscard]] DeviceLimits limits_of(const ferry::DeviceInfo& device);

/// The compiled kernels of one slab, and how stages become launches of them.
class KernelSet {
 public:
  /// Sees each launch, with the number of fields that it works on, just after it is queued.
  using Observer = std::function<void(Pass pass, int fields)>;

  KernelSet(const ferry::Stream& stream, const SlabTraits& traits, const SlabView& slab,
            std::span<const PencilView> parts);

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  /// Compiles the passes side by side, each with the tiling that suits the device.
  void build(std::span<const Pass> passes, const jit::Compiler& compiler, ThreadPool& pool);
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
  void run_columns(Pass pass, const LineJobs& jobs, const Observer& observe);
  template <typename Arguments>
  void launch(Pass pass, Index lines, int fields, Arguments arguments, const Observer& observe);
  [[nodiscard]] const Loaded& loaded(Pass pass) const;

  const ferry::Stream& stream_;
  SlabView slab_;
  std::vector<PencilView> parts_;
  Geometry geometry_;
  std::array<std::optional<Loaded>, pass_count> kernels_;
  ferry::DeviceBuffer scratch_;
  bool backwards_ = false;
};

}  // namespace sonotile::gpu

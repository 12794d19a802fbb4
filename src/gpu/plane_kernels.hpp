#pragma once

#include <ferry/kernel.hpp>
#include <ferry/memory.hpp>
#include <map>

#include "gpu/jit/program.hpp"
#include "gpu/plane_tiling.hpp"

namespace sonotile::core::gpu {

[[nodiscard]] ferry::DeviceBuffer upload_tables(const ferry::Stream& stream,
                                                const std::vector<Bin>& tables);

/// Launches a model's kernel, whose parameters are `arguments`, the call's job, and the view.
template <typename Arguments>
void launch_call(const ferry::Kernel& kernel, const ferry::Stream& stream,
                 const ferry::Launch& shape, Arguments arguments, const Call& call,
                 const SlabView& view) {
  // The driver only reads them, and knows their sizes.
  kernel.launch(stream, shape,
                std::array<void*, 3>{&arguments, const_cast<void*>(call.job()),
                                     const_cast<SlabView*>(&view)});
}

/// The kernels of one slab that each do a whole plane stage, and the counters that they share.
class PlaneKernels {
 public:
  PlaneKernels(const ferry::Stream& stream, const Geometry& geometry, const DeviceLimits& limits,
               PlaneTiling tiling);

  void load(const Kernel& rows, const jit::Binary& binary);
  [[nodiscard]] bool has(const Kernel& rows) const { return kernels_.contains(&rows); }
  void run(const PlaneStage& stage, Range rows, const Frame& frame, const SlabView& slab);

 private:
  const ferry::Stream& stream_;
  Geometry geometry_;
  DeviceLimits limits_;
  PlaneTiling tiling_;
  ferry::DeviceBuffer row_tables_;
  ferry::DeviceBuffer column_tables_;
  unsigned counter_words_;
  /// Two sets, which launches take in turn.
  ferry::DeviceBuffer counters_;
  bool second_set_ = false;
  std::map<const Kernel*, ferry::Kernel> kernels_;
};

}  // namespace sonotile::core::gpu

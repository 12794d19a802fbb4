#pragma once

#include <ferry/kernel.hpp>
#include <ferry/memory.hpp>

#include "gpu/jit/program.hpp"
#include "gpu/stage_plan.hpp"

namespace sonotile::core::gpu {

/// One slab's kernel for a plane stage whose planes stay in clusters.
class ClusterKernel {
 public:
  ClusterKernel(const ferry::Stream& stream, const ClusterStage& stage, int planes,
                const jit::Binary& binary);

  /// A part of a GPU, as under MIG, may have no room for a large cluster.
  [[nodiscard]] bool fits() const { return resident_ > 0; }
  [[nodiscard]] int resident_clusters() const { return resident_; }
  [[nodiscard]] const ClusterStage& stage() const { return stage_; }
  [[nodiscard]] const ferry::Kernel& kernel() const { return kernel_; }

  void run(const ferry::Stream& stream, const Call& call, Range planes, const Frame& frame,
           const SlabView& slab);

 private:
  [[nodiscard]] ferry::Launch shape_of(int clusters) const;

  ClusterStage stage_;
  ferry::Kernel kernel_;
  ferry::DeviceBuffer twiddles_;
  ferry::DeviceBuffer branches_read_;
  int resident_ = 0;
  unsigned launches_ = 0;
};

}  // namespace sonotile::core::gpu

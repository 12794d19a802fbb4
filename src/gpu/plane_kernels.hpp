#pragma once

#include <array>
#include <ferry/kernel.hpp>
#include <ferry/memory.hpp>
#include <optional>

#include "gpu/plane_tiling.hpp"
#include "jit/program.hpp"

namespace sonotile::core::gpu {

[[nodiscard]] ferry::DeviceBuffer upload_tables(const ferry::Stream& stream, const fft::Plan& plan);

/// The kernels of one slab that each do a whole plane stage, and the counters that they share.
class PlaneKernels {
 public:
  PlaneKernels(const ferry::Stream& stream, const Geometry& geometry, const DeviceLimits& limits,
               PlaneTiling tiling);

  void load(RowWork work, const jit::Binary& binary);
  [[nodiscard]] bool has(RowWork work) const { return kernels_.at(ordinal(work)).has_value(); }
  void run(const PlaneStage& stage, const Frame& frame, const SlabView& slab);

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
  std::array<std::optional<ferry::Kernel>, row_work_count> kernels_;
};

}  // namespace sonotile::core::gpu

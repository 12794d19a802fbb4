#pragma once

#include "engine/backend.hpp"
#include "gpu/kernel_set.hpp"

namespace sonotile::core::gpu {

/// Rows begin on a 32-byte sector.
inline constexpr Preferences preferences{
    .bin_alignment = 4, .row_end_alignment = 1, .batch_work = Index{1} << 31};

/// It needs no context, so kernels can compile while that starts.
class GpuPlanner final : public Planner {
 public:
  GpuPlanner(const jit::Compiler& compiler, const DeviceLimits& limits)
      : compiler_(compiler), limits_(limits) {}

  [[nodiscard]] RowOrder row_order(const SlabShape& shape) const override {
    return choose_row_order(shape, limits_);
  }
  void anticipate(const SlabShape& traits, int rows, bool own_pencils,
                  std::span<const Stage> examples) const override {
    anticipate_stages(traits, rows, own_pencils, examples, limits_, compiler_);
  }

 private:
  const jit::Compiler& compiler_;
  DeviceLimits limits_;
};

}  // namespace sonotile::core::gpu

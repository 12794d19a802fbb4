#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpu/jit/program.hpp"
#include "gpu/stage_plan.hpp"

namespace sonotile::core::gpu {

[[nodiscard]] const Kernel& inverse_kernel_of(const PlaneStage& stage);

/// The kernels that the stages take, each once, if no plane stage is one kernel.
[[nodiscard]] std::vector<const Kernel*> kernels_of(std::span<const Stage> stages);

/// A kernel's source, with the header that specialises it.
[[nodiscard]] jit::Program program_of(const Kernel& kernel, const Geometry& geometry,
                                      const Tiling& tiling);
[[nodiscard]] std::string entry_of(const Kernel& kernel);

/// A whole plane stage with this work on rows. Its entry is work_on_planes.
[[nodiscard]] jit::Program program_of(const Kernel& rows, const Geometry& geometry,
                                      const PlaneTiling& tiling);

/// Its entry is work_in_clusters.
[[nodiscard]] jit::Program program_of(const ClusterStage& stage, const Geometry& geometry);

/// The kernels that prepare whole fields, and depend on no problem.
[[nodiscard]] jit::Program field_program();
[[nodiscard]] jit::Program import_program();

}  // namespace sonotile::core::gpu

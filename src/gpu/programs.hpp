#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpu/plane_tiling.hpp"
#include "jit/program.hpp"
#include "stages/schedule.hpp"

namespace sonotile::core::gpu {

[[nodiscard]] Pass pass_of(const PencilStage& stage);
[[nodiscard]] Pass inverse_pass_of(const PlaneStage& stage);
[[nodiscard]] inline Pass pass_of(const RowJob& job) { return static_cast<Pass>(job.work); }

/// The kernels that the stages take.
[[nodiscard]] std::vector<Pass> passes_of(std::span<const Stage> stages);

/// A kernel's source, with the header that specialises it.
[[nodiscard]] jit::Program program_of(Pass pass, const Geometry& geometry, const Tiling& tiling);
[[nodiscard]] std::string entry_of(Pass pass);

/// A whole plane stage. Its entry is work_on_planes.
[[nodiscard]] jit::Program program_of(RowWork work, const Geometry& geometry,
                                      const PlaneTiling& tiling);

/// The kernels that prepare whole fields, and depend on no problem.
[[nodiscard]] jit::Program field_program();

}  // namespace sonotile::core::gpu

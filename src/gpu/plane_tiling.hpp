#pragma once

#include <optional>

#include "engine/stage.hpp"
#include "gpu/kernels/plane_queue.hpp"
#include "gpu/tiling.hpp"

// Whether a plane stage runs as one kernel instead of three, and in what shape.

namespace sonotile::core::gpu {

/// The same blocks work on columns and on rows, and have the threads that the columns take.
struct PlaneTiling {
  Tiling rows;
  Tiling columns;
  /// On a multiprocessor.
  int blocks = 1;
  /// A model of the time for a point, in instructions.
  double cost = 0;

  [[nodiscard]] int block_threads() const { return columns.block_threads(); }
  [[nodiscard]] Index exchange_bytes() const;
};

/// The shapes that fit the device, best first. There may be none.
[[nodiscard]] std::vector<PlaneTiling> plane_candidates(const Geometry& geometry,
                                                        const DeviceLimits& limits);

/// Nothing where three kernels would be faster. The choice is the same for every slab of a grid,
/// since it affects the rounding.
[[nodiscard]] std::optional<PlaneTiling> choose_plane_tiling(const Geometry& geometry,
                                                             const DeviceLimits& limits);

[[nodiscard]] int group_count(const Geometry& geometry);
[[nodiscard]] PlaneQueue queue_of(const PlaneStage& stage, Range rows, const Geometry& geometry,
                                  const PlaneTiling& tiling, const DeviceLimits& limits);

}  // namespace sonotile::core::gpu

#pragma once

#include <vector>

#include "base/fft/plan.hpp"
#include "base/grid.hpp"
#include "engine/kernel.hpp"

// How each kernel deals its lines to threads and blocks: a pure function of the grid and of the
// device's limits.

namespace sonotile::core::gpu {

inline constexpr int warp = 32;

/// The back end's own kernels, for the y transforms of plane stages that are not one kernel. A
/// branch takes more registers.
inline constexpr Kernel forward_y{.work = "forward y", .kind = KernelKind::columns};
inline constexpr Kernel inverse_y{.work = "inverse y", .kind = KernelKind::columns};
inline constexpr Kernel branching_inverse_y{.work = "branching inverse y",
                                            .kind = KernelKind::columns};

/// The others work on single points, and have no tiling.
[[nodiscard]] constexpr bool works_on_lines(const Kernel& kernel) {
  return kernel.kind < KernelKind::points;
}

struct DeviceLimits {
  int multiprocessors = 1;
  int threads_per_multiprocessor = 1024;
  int blocks_per_multiprocessor = 16;
  Index shared_bytes_per_block = 48 << 10;
  Index shared_bytes_per_multiprocessor = 64 << 10;
  Index l2_bytes = 0;
  /// The most in a cluster, or 0 if clusters are not to be used.
  int cluster_blocks = 0;
  /// Whether they are used wherever they fit, and not only where they are faster.
  bool insists_on_clusters = false;
};

/// How many such blocks a multiprocessor holds. `registers` are those of a thread.
[[nodiscard]] int blocks_within(const DeviceLimits& limits, int threads, int registers,
                                Index shared_bytes);

/// What a slab's kernels are compiled for.
struct Geometry {
  /// The model's own, which outlive this.
  const SlabShape* traits = nullptr;
  int rows = 0;
  int pencil_length = 0;
  /// Of the largest part.
  Index pencil_columns = 0;
  /// Whether the pencils lie in this slab's own work fields, one plane after another.
  bool own_pencils = true;
  Range kept;

  [[nodiscard]] int line_length(KernelKind kind) const;
  /// In one field.
  [[nodiscard]] Index line_count(KernelKind kind) const;
};

struct Tiling {
  fft::Plan plan;
  /// For each line.
  int threads = 1;
  /// In a block.
  int lines = 1;
  /// The blocks that must fit on a multiprocessor, which bounds the registers of a thread.
  int least_blocks = 1;
  /// The room in which one line is exchanged.
  int exchange_bins = 0;
  bool exchange_in_global = false;
  /// For pencils: how many blocks ahead to prefetch.
  int lookahead = 0;

  [[nodiscard]] int block_threads() const { return threads * lines; }
  [[nodiscard]] Index exchange_bytes() const { return Index{sizeof(Bin)} * exchange_bins * lines; }
  /// The most that a thread holds in any round.
  [[nodiscard]] int values_per_thread() const;
};

/// A model of the instructions that a line takes, idle threads included.
[[nodiscard]] double line_cost(KernelKind kind, const Tiling& tiling);
/// From 1 up: by how much its threads hold too many values to hide the memory's latency.
[[nodiscard]] double crowding(KernelKind kind, const Tiling& tiling);

/// The ways to transform one line, each with its number of threads, best first.
[[nodiscard]] std::vector<Tiling> line_candidates(KernelKind kind, int length);

/// Completes a line's tiling for a given number of lines in a block.
[[nodiscard]] Tiling with_lines(const Kernel& kernel, Tiling tiling, int lines,
                                const Geometry& geometry, const DeviceLimits& limits);

[[nodiscard]] Tiling choose_tiling(const Kernel& kernel, const Geometry& geometry,
                                   const DeviceLimits& limits);

}  // namespace sonotile::core::gpu

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "fft/plan.hpp"
#include "model/problem.hpp"
#include "stages/slab_view.hpp"

// How each kernel deals its lines to threads and blocks: a pure function of the grid and of the
// device's limits.

namespace sonotile::core::gpu {

inline constexpr int warp = 32;

/// The kernels. The first five are in the order of RowWork.
enum class Pass : std::uint8_t {
  velocity,
  density,
  pressure,
  analyse,
  synthesise,
  forward_y,
  inverse_y,
  branching_inverse_y,
  pencils,
  branching_pencils,
  sample,
  spread,
  energy,
};
inline constexpr int pass_count = 13;

[[nodiscard]] std::string_view name_of(Pass pass);
[[nodiscard]] constexpr bool works_on_rows(Pass pass) { return ordinal(pass) < row_work_count; }
/// Whether it works on single points, and so has no tiling.
[[nodiscard]] constexpr bool works_on_points(Pass pass) { return pass >= Pass::sample; }
/// Whether a job in it has a branch, which takes more registers.
[[nodiscard]] constexpr bool branches(Pass pass) {
  return pass == Pass::branching_inverse_y || pass == Pass::branching_pencils;
}
[[nodiscard]] constexpr bool works_on_pencils(Pass pass) {
  return pass == Pass::pencils || pass == Pass::branching_pencils;
}

struct DeviceLimits {
  int multiprocessors = 1;
  int threads_per_multiprocessor = 1024;
  int blocks_per_multiprocessor = 16;
  Index shared_bytes_per_block = 48 << 10;
  Index shared_bytes_per_multiprocessor = 64 << 10;
  Index l2_bytes = 0;
};

/// What a slab's kernels are compiled for.
struct Geometry {
  SlabTraits traits;
  int rows = 0;
  int pencil_length = 0;
  /// Of the largest part.
  Index pencil_columns = 0;
  /// Whether the pencils lie in this slab's own work fields, one plane after another.
  bool own_pencils = true;
  int angle_halvings = 0;
  Range kept;

  [[nodiscard]] int line_length(Pass pass) const;
  /// In one field.
  [[nodiscard]] Index line_count(Pass pass) const;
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
[[nodiscard]] double line_cost(Pass pass, const Tiling& tiling);
/// From 1 up: by how much its threads hold too many values to hide the memory's latency.
[[nodiscard]] double crowding(Pass pass, const Tiling& tiling);

/// The ways to transform one line, each with its number of threads, best first.
[[nodiscard]] std::vector<Tiling> line_candidates(Pass pass, int length);

/// Completes a line's tiling for a given number of lines in a block.
[[nodiscard]] Tiling with_lines(Pass pass, Tiling tiling, int lines, const Geometry& geometry,
                                const DeviceLimits& limits);

[[nodiscard]] Tiling choose_tiling(Pass pass, const Geometry& geometry, const DeviceLimits& limits);

}  // namespace sonotile::core::gpu

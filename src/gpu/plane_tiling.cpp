#include "gpu/plane_tiling.hpp"

#include <algorithm>
#include <cmath>

namespace sonotile::core::gpu {
namespace {

/// So many leave each thread 128 registers, which the three phases need to run without spilling.
constexpr int resident_warps = 16;
/// Those warps, and not what a kernel would like, set its registers.
constexpr Kernel any_rows{.kind = KernelKind::rows};

/// A group is large enough for its last, partly filled tasks not to matter, and has whole pairs
/// of rows.
int planes_in_group(const SlabShape& traits) {
  const auto planes =
      static_cast<int>(std::max<Index>(1, (Index{1} << 17) / traits.points[0] / traits.points[1]));
  return traits.points[1] % 2 == 0 ? planes : round_up(planes, 2);
}

Index group_bytes(const SlabShape& traits, int fields) {
  return Index{sizeof(Bin)} * fields * planes_in_group(traits) * traits.points[1] * traits.pitch;
}

std::vector<Tiling> best_lines(KernelKind kind, int length, int most_values) {
  constexpr std::size_t enough = 16;
  std::vector<Tiling> lines = line_candidates(kind, length);
  std::erase_if(lines, [&](const Tiling& line) { return line.values_per_thread() > most_values; });
  if (lines.size() > enough) lines.resize(enough);
  return lines;
}

double cost_of(const PlaneTiling& tiling) {
  const Tiling& rows = tiling.rows;
  const Tiling& columns = tiling.columns;
  const int warps = ceil_div(tiling.block_threads(), warp);
  const double row_cost = line_cost(KernelKind::rows, rows) * crowding(KernelKind::rows, rows) /
                          rows.plan.length / rows.block_threads() *
                          (warp % rows.threads == 0 || rows.threads % warp == 0 ? 1 : 1.08);
  // Narrow tiles make more requests for the same bytes.
  const double column_cost = line_cost(KernelKind::columns, columns) / columns.plan.length /
                             columns.block_threads() * (1 + 2.0 / std::min(columns.lines, 16)) *
                             std::sqrt(crowding(KernelKind::columns, columns));
  return (row_cost + column_cost) * resident_warps * warp / tiling.blocks * (warps < 4 ? 1.1 : 1);
}

}  // namespace

Index PlaneTiling::exchange_bytes() const {
  // Threads that are left over go through the motions, and need room for that.
  return std::max(columns.exchange_bytes(), Index{sizeof(Bin)} * rows.exchange_bins *
                                                ceil_div(block_threads(), rows.threads));
}

std::vector<PlaneTiling> plane_candidates(const Geometry& geometry, const DeviceLimits& limits) {
  std::vector<PlaneTiling> candidates;
  const std::vector<Tiling> rows = best_lines(KernelKind::rows, geometry.traits->points[0], 20);
  for (const Tiling& column :
       best_lines(KernelKind::columns, geometry.traits->column_length(), 32)) {
    for (const int lines : {8, 12, 16, 20, 24, 32}) {
      const int threads = lines * column.threads;
      for (const Tiling& row : rows) {
        if (row.threads > threads) continue;
        PlaneTiling tiling{with_lines(any_rows, row, threads / row.threads, geometry, limits),
                           with_lines(forward_y, column, lines, geometry, limits)};
        // The driver keeps 1 KiB of each block's shared memory.
        const Index shared = tiling.exchange_bytes() + Index{sizeof(PlaneTask)} + 1024;
        tiling.blocks = std::min(resident_warps / ceil_div(threads, warp),
                                 static_cast<int>(limits.shared_bytes_per_multiprocessor / shared));
        // While one block changes its task, another has to keep the multiprocessor busy.
        if (tiling.blocks < 2) continue;
        tiling.cost = cost_of(tiling);
        candidates.push_back(std::move(tiling));
      }
    }
  }
  std::ranges::stable_sort(candidates, {}, &PlaneTiling::cost);
  return candidates;
}

std::optional<PlaneTiling> choose_plane_tiling(const Geometry& geometry,
                                               const DeviceLimits& limits) {
  const SlabShape& traits = *geometry.traits;
  constexpr int shortest_line = 32;
  if (traits.dimensions < 3 || std::min(traits.points[0], traits.points[1]) < shortest_line) {
    return std::nullopt;
  }
  // The cache has to hold what all blocks work on, and the groups between the phases.
  if (limits.l2_bytes < limits.multiprocessors * (Index{256} << 10) ||
      limits.l2_bytes < 15 * group_bytes(traits, traits.work_fields)) {
    return std::nullopt;
  }
  const Index share =
      Index{traits.points[0]} * traits.points[1] * traits.points[2] / limits.multiprocessors;
  if (share < 12'000) return std::nullopt;

  // One kernel has fewer threads at work than three, and costly lines leave it short of them
  // rather than of bandwidth. A short stage also loses more while its phases start and end.
  const double highest_cost = share < 60'000 ? 160 : 210;
  const std::vector<PlaneTiling> candidates = plane_candidates(geometry, limits);
  if (candidates.empty() || candidates.front().cost > highest_cost) return std::nullopt;
  return candidates.front();
}

int group_count(const Geometry& geometry) {
  return ceil_div(geometry.rows / geometry.traits->points[1], planes_in_group(*geometry.traits));
}

PlaneQueue queue_of(const PlaneStage& stage, Range rows, const Geometry& geometry,
                    const PlaneTiling& tiling, const DeviceLimits& limits) {
  const SlabShape& traits = *geometry.traits;
  const int planes = planes_in_group(traits);
  const unsigned tiles = ceil_div(planes * traits.pitch, tiling.columns.lines);
  // The further a phase lags, the less it waits, until the spectra between the first phase and the
  // last no longer stay in the cache. That begins at about a third of its size.
  const auto lag = [&](double share_of_l2) {
    const Index bytes = group_bytes(traits, std::max(stage.before.count, stage.after.count));
    const double groups =
        share_of_l2 * static_cast<double>(limits.l2_bytes) / static_cast<double>(bytes);
    return std::clamp(static_cast<int>(std::lround(groups)), 1, 16);
  };
  return {.groups = static_cast<int>(ceil_div<Index>(rows.size() / traits.points[1], planes)),
          .group_planes = planes,
          .column_tiles = tiles,
          .inverse_tasks = tiles * stage.before.count,
          .row_tasks =
              static_cast<unsigned>(ceil_div(planes * traits.points[1], 2 * tiling.rows.lines)),
          .forward_tasks = tiles * stage.after.count,
          .rows_lag = lag(0.105),
          .forward_lag = lag(0.105) + lag(0.18)};
}

}  // namespace sonotile::core::gpu

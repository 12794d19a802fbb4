#include "gpu/tiling.hpp"

#include <algorithm>
#include <set>

namespace sonotile::core::gpu {
namespace {

constexpr int most_block_threads = 1024;
constexpr int registers_per_multiprocessor = 65536;
constexpr int most_registers = 255;
/// Larger butterflies do not fit in a thread's registers.
constexpr int largest_radix = 32;

int values_in_round(const Tiling& tiling, int radix) {
  return ceil_div(tiling.plan.span() / radix, tiling.threads) * radix;
}

void add_candidates(int length, int span, std::vector<Tiling>& candidates) {
  int rounds = 3;
  while (fft::factorisations(span, largest_radix, rounds - 1).empty()) ++rounds;
  for (std::vector<int> radices : fft::factorisations(span, largest_radix, rounds)) {
    std::set<int> thread_counts;
    for (const int radix : radices) {
      for (const int groups : {1, 2}) {
        thread_counts.insert(std::min(most_block_threads, ceil_div(span / radix, groups)));
      }
    }
    for (int order = 0; order < 2; ++order) {
      for (const int threads : thread_counts) {
        candidates.push_back({.plan = {length, radices}, .threads = threads});
      }
      if (radices.front() == radices.back()) break;
      std::ranges::reverse(radices);
    }
  }
}

int exchange_bins_of(KernelKind kind, const Tiling& tiling) {
  const std::vector<int>& radices = tiling.plan.radices;
  int bins = tiling.plan.span();
  for (std::size_t round = 0; round + 1 < radices.size(); ++round) {
    bins = std::max(bins, tiling.plan.span() / radices[round] * (radices[round] | 1));
  }
  // A row's bins should go on in the bank where its neighbour's threads stop.
  constexpr int banks = 16;
  return kind == KernelKind::rows ? bins + (tiling.threads % banks - bins % banks + banks) % banks
                                  : bins;
}

/// A spill costs far more than the blocks that the extra registers displace.
int registers_for(const Kernel& kernel, const Tiling& tiling) {
  // The branch's spill is small, and with long lines not worth narrower tiles.
  const bool holds_more =
      tiling.plan.convolves() || (&kernel == &branching_inverse_y && tiling.threads <= 16);
  const RegisterNeed& need = kernel.registers;
  const int values = tiling.values_per_thread();
  const int registers =
      round_up(need.base + std::max(need.per_value, holds_more ? 3 : 0) * values, 8);
  const bool is_light = tiling.plan.radices.size() == 2 && values <= 24 && !tiling.plan.convolves();
  return std::min(registers, is_light ? need.for_two_rounds : most_registers);
}

/// The fewest rows that leave few of their warps' threads idle. Small blocks wait least at
/// barriers.
int rows_in_block(int threads) {
  int lines = 1;
  while (4 * threads * lines < 3 * round_up(threads * lines, warp)) ++lines;
  return lines;
}

bool fits(const Tiling& tiling, const Kernel& kernel) {
  return !tiling.exchange_in_global && tiling.block_threads() <= most_block_threads &&
         round_up(tiling.block_threads(), 4 * warp) * registers_for(kernel, tiling) <=
             registers_per_multiprocessor;
}

}  // namespace

int blocks_within(const DeviceLimits& limits, int threads, int registers, Index shared_bytes) {
  threads = round_up(threads, warp);
  // Each quarter of a multiprocessor has its own registers.
  const int warps = registers_per_multiprocessor / (4 * warp * registers) * 4;
  // The driver keeps 1 KiB of each block's shared memory.
  const Index by_memory = limits.shared_bytes_per_multiprocessor / (shared_bytes + 1024);
  return std::min({warps * warp / threads, static_cast<int>(by_memory),
                   limits.threads_per_multiprocessor / threads, limits.blocks_per_multiprocessor});
}

int Geometry::line_length(KernelKind kind) const {
  if (kind == KernelKind::pencils) return pencil_length;
  return kind == KernelKind::rows ? traits->points[0] : traits->column_length();
}

Index Geometry::line_count(KernelKind kind) const {
  if (kind == KernelKind::pencils) return pencil_columns;
  return kind == KernelKind::rows ? ceil_div(rows, 2)
                                  : Index{rows} / traits->points[1] * traits->pitch;
}

int Tiling::values_per_thread() const {
  int most = 0;
  for (const int radix : plan.radices) most = std::max(most, values_in_round(*this, radix));
  return most;
}

double line_cost(KernelKind kind, const Tiling& tiling) {
  constexpr double exchange_and_twiddle = 12;
  constexpr double load_or_store = 4;
  const std::vector<int>& radices = tiling.plan.radices;
  double cost = 0;
  for (const int radix : radices) {
    cost += values_in_round(tiling, radix) * (fft::butterfly_cost(radix) + exchange_and_twiddle);
  }
  if (tiling.plan.convolves()) cost *= 2;
  cost += load_or_store *
          (values_in_round(tiling, radices.front()) * (kind == KernelKind::rows ? 3 : 1) +
           values_in_round(tiling, radices.back()));
  if (kind != KernelKind::rows) return cost * tiling.threads;
  // A row's threads read consecutive floats, which should be several whole 32-byte sectors.
  const double scatter =
      1 + 4.0 / std::min(tiling.threads, warp) + (tiling.threads % 8 == 0 ? 0 : 0.1);
  return cost * tiling.threads * scatter;
}

double crowding(KernelKind kind, const Tiling& tiling) {
  const auto beyond = [&](double comfortable_values) {
    return std::max(1.0, tiling.values_per_thread() / comfortable_values);
  };
  if (kind != KernelKind::pencils) return beyond(kind == KernelKind::rows ? 9 : 20);
  // A third round costs a pencil more than the larger butterflies of two.
  const bool has_two_rounds = tiling.plan.radices.size() <= 2 && tiling.values_per_thread() <= 24 &&
                              !tiling.plan.convolves();
  return has_two_rounds ? 1 : 1.05 * beyond(16);
}

std::vector<Tiling> line_candidates(KernelKind kind, int length) {
  std::vector<Tiling> candidates;
  const int prime = fft::largest_prime_factor(length);
  if (prime <= largest_radix) add_candidates(length, length, candidates);
  if (prime > largest_radix / 2) {
    for (const int span : fft::convolution_spans(length)) add_candidates(length, span, candidates);
  }
  std::ranges::stable_sort(candidates, {}, [&](const Tiling& tiling) {
    return line_cost(kind, tiling) * crowding(kind, tiling);
  });
  return candidates;
}

Tiling with_lines(const Kernel& kernel, Tiling tiling, int lines, const Geometry& geometry,
                  const DeviceLimits& limits) {
  const KernelKind kind = kernel.kind;
  tiling.lines = lines;
  tiling.exchange_bins = exchange_bins_of(kind, tiling);
  tiling.exchange_in_global = tiling.exchange_bytes() > limits.shared_bytes_per_block;
  const bool many_blocks = geometry.line_count(kind) > Index{8} * limits.multiprocessors * lines;
  tiling.lookahead = kind == KernelKind::pencils && geometry.own_pencils && many_blocks
                         ? limits.multiprocessors
                         : 0;

  const Index shared = tiling.exchange_in_global ? 0 : tiling.exchange_bytes();
  tiling.least_blocks = std::max(
      1, blocks_within(limits, tiling.block_threads(), registers_for(kernel, tiling), shared));
  return tiling;
}

Tiling choose_tiling(const Kernel& kernel, const Geometry& geometry, const DeviceLimits& limits) {
  if (!works_on_lines(kernel)) return {};
  const KernelKind kind = kernel.kind;
  const Tiling line = line_candidates(kind, geometry.line_length(kind)).front();
  // Sixteen neighbouring columns are a whole 128-byte line of the cache.
  int lines = kind == KernelKind::rows ? rows_in_block(line.threads) : 16;
  const auto too_many = [&] {
    const Tiling tiling = with_lines(kernel, line, lines, geometry, limits);
    const bool starved = geometry.line_count(kind) < Index{2} * limits.multiprocessors * lines;
    const bool is_wide = kind == KernelKind::pencils && tiling.block_threads() > 10 * warp;
    return !fits(tiling, kernel) ||
           (kind != KernelKind::rows && tiling.block_threads() > 2 * warp &&
            (starved ? lines > 4 : lines > 8 && (tiling.least_blocks < 2 || is_wide)));
  };
  while (lines > 1 && too_many()) lines /= 2;
  return with_lines(kernel, line, lines, geometry, limits);
}

}  // namespace sonotile::core::gpu

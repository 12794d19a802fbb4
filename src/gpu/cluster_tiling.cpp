#include "gpu/cluster_tiling.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <set>

namespace sonotile::core::gpu {
namespace {

/// A larger butterfly does not fit in a thread's registers, and a strand shares them with the work.
constexpr int largest_round = 64;
constexpr int longest_strand = 32;
constexpr int largest_prime = 31;
constexpr int most_threads = 640;

std::vector<int> first_factors(int length, int most_first, int most_second) {
  std::vector<int> factors;
  if (fft::largest_prime_factor(length) > largest_prime) return factors;
  for (int first = 1; first <= most_first; ++first) {
    if (length % first == 0 && length / first <= most_second) factors.push_back(first);
  }
  return factors;
}

/// What the threads of a block do between two barriers.
struct Round {
  int items;
  /// For each item.
  double instructions;
  /// How often a task has such a round.
  int repeats;
};

std::array<Round, 4> rounds_of(const ClusterShape& shape, int inputs, int run) {
  const auto round = [](int radix, double moving) {
    return radix * (fft::butterfly_cost(radix) + moving) + 20;
  };
  const double access = 12.0 / run;
  return {{{ceil_div(shape.comb_bins(), warp * shape.blocks) * warp, round(shape.combs, 10),
            2 * inputs},
           {inputs * shape.own_combs() * shape.row_bins(), round(shape.comb_rows(), 7), 2},
           {shape.own_lines() * shape.strand_points(), round(shape.strands, 9), 2 * inputs},
           {shape.own_strands(), round(shape.strand_points(), 10 + access), 2 * inputs}}};
}

int registers_for(const ClusterShape& shape, int inputs, int threads) {
  const int turns = ceil_div(shape.own_lines() * shape.strand_points(), threads);
  const int in_strand =
      shape.strand_points() * (inputs == 1 ? 2 : inputs + 2) + (inputs == 1 ? 40 : 56);
  return round_up(std::max({in_strand, 2 * shape.combs * std::min(inputs, 2) + 32,
                            2 * shape.comb_rows() + 28, 2 * shape.strands * turns + 28}),
                  8);
}

int blocks_that_fit(const ClusterShape& shape, int inputs, int threads,
                    const DeviceLimits& limits) {
  const int registers = registers_for(shape, inputs, threads);
  if (shape.shared_bytes(inputs) > limits.shared_bytes_per_block || registers > 256) return 0;
  return blocks_within(limits, threads, registers, shape.shared_bytes(inputs));
}

/// In cycles of a multiprocessor. Its blocks queue to issue instructions and to use the memory, and
/// otherwise wait at barriers. This is the mean value analysis of that closed network.
double cost_of(const ClusterTiling& tiling, int inputs, int run) {
  const ClusterShape& shape = tiling.shape;
  const double points =
      static_cast<double>(shape.row_length) * shape.plane_rows * inputs / shape.blocks;
  std::array<double, 2> demands{0, 0.9 * points};
  double waiting = 5000;
  for (const Round& round : rounds_of(shape, inputs, run)) {
    demands[0] += round.repeats * round.instructions * ceil_div(round.items, warp) / 4;
    waiting += round.repeats * round.instructions * ceil_div(round.items, tiling.threads);
  }
  std::array<double, 2> queued{};
  double interval = 0;
  for (int blocks = 1; blocks <= tiling.blocks; ++blocks) {
    const std::array stays{demands[0] * (1 + queued[0]), demands[1] * (1 + queued[1])};
    interval = (waiting + stays[0] + stays[1]) / blocks;
    queued = {stays[0] / interval, stays[1] / interval};
  }
  return 100 * interval / points;
}

void add_candidates(const ClusterShape& shape, int inputs, int run, const DeviceLimits& limits,
                    std::vector<ClusterTiling>& candidates) {
  std::set<int> thread_counts;
  for (const Round& round : rounds_of(shape, 1, run)) {
    for (const int turns : {1, 2})
      thread_counts.insert(std::min(most_threads, round_up(ceil_div(round.items, turns), warp)));
  }
  for (const int threads : thread_counts) {
    ClusterTiling tiling{shape, threads, blocks_that_fit(shape, inputs, threads, limits)};
    if (tiling.blocks == 0) continue;
    // A cluster starts only once there is room for all its blocks, which leaves few others at work.
    tiling.loops = tiling.blocks <= 2;
    tiling.cost = cost_of(tiling, inputs, run);
    candidates.push_back(tiling);
  }
}

}  // namespace

std::optional<ClusterJobs> cluster_jobs_of(const PlaneStage& stage) {
  const Kernel& rows = stage.call.kernel();
  const ClusterJobs jobs{stage.before, stage.after, rows.by_axis};
  if (!rows.stays_on_chip || stage.columns || jobs.before.count == 0 ||
      jobs.outputs() > jobs.inputs())
    return std::nullopt;
  for (int i = 0; i < jobs.after.count; ++i) {
    if (jobs.after.jobs[i].field != i) return std::nullopt;
  }
  for (int i = 0; i < jobs.before.count; ++i) {
    const ColumnJob& job = jobs.before.jobs[i];
    const bool may_branch = jobs.by_axis && i == 0 && job.branch > job.field;
    if ((job.branch != no_field && !may_branch) || (!jobs.by_axis && job.field != i))
      return std::nullopt;
  }
  return jobs;
}

std::vector<ClusterTiling> cluster_candidates(const SlabShape& traits, int inputs,
                                              const DeviceLimits& limits) {
  std::vector<ClusterTiling> candidates;
  if (traits.dimensions < 3) return candidates;
  for (const int combs : first_factors(traits.points[1], largest_round, largest_round)) {
    for (const int strands : first_factors(traits.points[0], largest_round, longest_strand)) {
      if (!traits.order.is_plain() && strands != traits.order.stride) continue;
      for (int blocks = 1; blocks <= limits.cluster_blocks; ++blocks) {
        if (combs % blocks != 0) continue;
        add_candidates({traits.points[0], traits.points[1], traits.pitch, combs, strands, blocks},
                       inputs, traits.order.run, limits, candidates);
      }
    }
  }
  std::ranges::stable_sort(candidates, {}, &ClusterTiling::cost);
  return candidates;
}

std::optional<ClusterTiling> choose_cluster_tiling(const SlabShape& traits, int inputs,
                                                   const DeviceLimits& limits) {
  const std::vector<ClusterTiling> candidates = cluster_candidates(traits, inputs, limits);
  if (candidates.empty()) return std::nullopt;
  if (limits.insists_on_clusters) return candidates.front();
  const Index share =
      Index{traits.points[0]} * traits.points[1] * traits.points[2] / limits.multiprocessors;
  if (share < 24'000 || (inputs > 1 && traits.points[0] * traits.points[1] > 200'000))
    return std::nullopt;
  return candidates.front();
}

RowOrder order_for(const ClusterShape& shape) {
  const int run = std::gcd(shape.strand_points(), 4);
  return run == 1 ? RowOrder{} : RowOrder{shape.strands, run};
}

RowOrder choose_row_order(const SlabShape& traits, const DeviceLimits& limits) {
  RowOrder best;
  double least = HUGE_VAL;
  for (const int strands : first_factors(traits.points[0], largest_round, longest_strand)) {
    SlabShape ordered = traits;
    ordered.order = order_for({.row_length = traits.points[0], .strands = strands});
    double cost = 0;
    for (int inputs = 1; inputs <= traits.work_fields; ++inputs) {
      const std::optional<ClusterTiling> tiling = choose_cluster_tiling(ordered, inputs, limits);
      cost += tiling ? tiling->cost : HUGE_VAL;
    }
    if (cost >= least) continue;
    least = cost;
    best = ordered.order;
  }
  return best;
}

std::vector<Bin> cluster_twiddles(const ClusterShape& shape) {
  const auto root = [](int turns, int length) {
    const std::complex<double> value = std::polar(1.0, -2 * std::numbers::pi * turns / length);
    return Bin{static_cast<float>(value.real()), static_cast<float>(value.imag())};
  };
  std::vector<Bin> twiddles(shape.twiddle_count());
  for (int m = 0; m < shape.comb_rows(); ++m) {
    for (int j = 0; j < shape.combs; ++j)
      twiddles[shape.column_twiddle(m, j)] = root(m * j, shape.plane_rows);
  }
  for (int q = 0; q < shape.strand_points(); ++q) {
    for (int j = 0; j < shape.strands; ++j)
      twiddles[shape.row_twiddle(q, j)] = root(q * j, shape.row_length);
  }
  return twiddles;
}

}  // namespace sonotile::core::gpu

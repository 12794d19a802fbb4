#include "gpu/cluster_tiling.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <set>

#include "gpu/plane_tiling.hpp"

namespace sonotile::core::gpu {
namespace {

/// A larger butterfly does not fit in a thread's registers, and a strand shares them with the work.
constexpr int largest_round = 64;
constexpr int longest_strand = 32;
constexpr int largest_prime = 31;
constexpr int most_threads = 640;
/// On a multiprocessor, of a kernel with clusters.
constexpr int most_resident_blocks = 8;

double points_for_each_multiprocessor(const SlabShape& traits, const DeviceLimits& limits) {
  return 1.0 * traits.points[0] * traits.points[1] * traits.points[2] / limits.multiprocessors;
}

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
  /// For each item, and all of a task's transforms.
  double instructions;
};

int transforms_with(int inputs) { return inputs + std::max(1, inputs - 1); }

std::array<Round, 4> rounds_of(const ClusterShape& shape, int inputs) {
  const double transforms = transforms_with(inputs);
  const auto round = [&](int radix, double moving) {
    return transforms * radix * (fft::butterfly_cost(radix) + moving);
  };
  return {{{ceil_div(shape.comb_bins(), shape.blocks), round(shape.combs, 12)},
           {inputs * shape.own_combs() * shape.row_bins(), round(shape.comb_rows(), 7) / inputs},
           {shape.own_lines() * shape.strand_points(), round(shape.strands, 9)},
           {shape.own_strands(), round(shape.strand_points(), 14) + 40 * transforms}}};
}

int registers_for_strand(const ClusterShape& shape, int inputs) {
  return 2 * std::min(inputs, 2) * shape.strand_points() + 28 + 12 * inputs;
}

/// With so many, a thread spills too little to matter.
int registers_for(const ClusterShape& shape, int inputs, int threads) {
  const int turns = ceil_div(shape.own_lines() * shape.strand_points(), threads);
  return round_up(
      std::max({registers_for_strand(shape, inputs), 2 * std::min(inputs, 2) * shape.combs + 40,
                2 * shape.comb_rows() + 28, 2 * shape.strands * turns + 28}),
      8);
}

int blocks_that_fit(const ClusterShape& shape, int inputs, int threads,
                    const DeviceLimits& limits) {
  const int registers = registers_for(shape, inputs, threads);
  if (shape.shared_bytes(inputs) > limits.shared_bytes_per_block || registers > 256) return 0;
  return std::min(most_resident_blocks,
                  blocks_within(limits, threads, registers, shape.shared_bytes(inputs)));
}

/// The mean over all multiprocessors. A cluster lies within a group of 16 or 18 of them, and a few
/// are left over that hold no large one.
double resident_blocks(const ClusterTiling& tiling) {
  constexpr double group = 16.6;
  const int size = tiling.shape.blocks;
  return std::floor(group * tiling.blocks / size) * size / group * (size > 8 ? 0.88 : 0.94);
}

/// A fit to the times of some 350 shapes on an H100, which it matches to about 4%.
double cost_of(const ClusterTiling& tiling, int inputs, const SlabShape& traits,
               const DeviceLimits& limits) {
  const ClusterShape& shape = tiling.shape;
  double issued = 0;
  double with_idle_warps = 0;
  for (const Round& round : rounds_of(shape, inputs)) {
    issued += round.instructions * round_up(round.items, warp);
    with_idle_warps += round.instructions * round_up(round.items, tiling.threads);
  }
  const double values =
      1.0 * shape.row_length * shape.plane_rows / shape.blocks * transforms_with(inputs);
  const double blocks = resident_blocks(tiling);
  const double warps = 1.0 * tiling.threads / warp;
  const double waves = (inputs == 1 ? 3.0 : 1.0) * traits.points[2] * shape.blocks /
                       (blocks * limits.multiprocessors);
  const double waiting =
      2.41 / (blocks * warps) + 0.22 / blocks + 0.25 / warps + 0.39 / std::max(waves, 0.5);
  const double long_rounds =
      0.004 * (std::max(0, shape.combs - 20) + std::max(0, shape.comb_rows() - 25)) +
      (inputs == 1 ? 0.006 * std::max(0, shape.strand_points() - 16) : 0);
  const double access = 0.075 / traits.order.run + (shape.strand_points() % 16 == 0 ? 0 : 0.053);
  const int registers = 512 / ceil_div(tiling.blocks * tiling.threads, 4 * warp) / 8 * 8;
  const double spills =
      0.27 * std::max(0.0, 1.0 * registers_for_strand(shape, inputs) / registers - 0.8);
  return std::array{0.00602, 0.00550, 0.00634}.at(std::min(inputs, 3) - 1) *
         std::pow(issued / values, 1.104) * std::pow(with_idle_warps / issued, 0.37) *
         std::exp(waiting + long_rounds + access + spills);
}

/// On the scale of ClusterTiling::cost, and from the same measurements.
double cost_without_clusters(const SlabShape& traits, const DeviceLimits& limits) {
  const std::optional<PlaneTiling> planes = choose_plane_tiling({.traits = &traits}, limits);
  return std::min(planes ? planes->cost / 210 : 1, 1.0) *
         (1 + 5500 / points_for_each_multiprocessor(traits, limits));
}

std::optional<ClusterTiling> best_below(double cost, const SlabShape& traits, int inputs,
                                        const DeviceLimits& limits) {
  // So small a run gains less than the larger kernels take to compile.
  if (!limits.insists_on_clusters && points_for_each_multiprocessor(traits, limits) < 12'000)
    return std::nullopt;
  const std::vector<ClusterTiling> candidates = cluster_candidates(traits, inputs, limits);
  if (candidates.empty() || (!limits.insists_on_clusters && candidates.front().cost > cost))
    return std::nullopt;
  return candidates.front();
}

void add_candidates(const ClusterShape& shape, int inputs, const SlabShape& traits,
                    const DeviceLimits& limits, std::vector<ClusterTiling>& candidates) {
  std::set<int> thread_counts;
  for (const Round& round : rounds_of(shape, 1)) {
    for (const int turns : {1, 2})
      thread_counts.insert(std::min(most_threads, round_up(ceil_div(round.items, turns), warp)));
  }
  for (const int threads : thread_counts) {
    const int most = blocks_that_fit(shape, inputs, threads, limits);
    for (int blocks = std::max(1, most - 1); blocks <= most; ++blocks) {
      // A cluster starts only once there is room for all its blocks, which leaves few others at
      // work. Tasks with one input may wait for each other, and are faster in any order.
      ClusterTiling& tiling =
          candidates.emplace_back(ClusterTiling{shape, threads, blocks, blocks <= 2 && inputs > 1});
      tiling.cost = cost_of(tiling, inputs, traits, limits);
    }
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
  // Borrowed rows arrive between the work on rows and the transforms along y.
  if (traits.dimensions < 3 || traits.borrowed_rows > 0) return candidates;
  for (const int combs : first_factors(traits.points[1], largest_round, largest_round)) {
    for (const int strands : first_factors(traits.points[0], largest_round, longest_strand)) {
      if (!traits.order.is_plain() && strands != traits.order.stride) continue;
      // PTX leaves st.async undefined in a cluster of one block.
      for (int blocks = 2; blocks <= limits.cluster_blocks; ++blocks) {
        if ((blocks - 1) * ceil_div(combs, blocks) >= combs) continue;
        add_candidates({traits.points[0], traits.points[1], traits.pitch, combs, strands, blocks},
                       inputs, traits, limits, candidates);
      }
    }
  }
  std::ranges::stable_sort(candidates, {}, &ClusterTiling::cost);
  return candidates;
}

std::optional<ClusterTiling> choose_cluster_tiling(const SlabShape& traits, int inputs,
                                                   const DeviceLimits& limits) {
  // An order other than the plain one was chosen for clusters in every stage.
  return best_below(traits.order.is_plain() ? cost_without_clusters(traits, limits) : HUGE_VAL,
                    traits, inputs, limits);
}

RowOrder order_for(const ClusterShape& shape) {
  const int run = std::gcd(shape.strand_points(), 4);
  return run == 1 ? RowOrder{} : RowOrder{shape.strands, run};
}

RowOrder choose_row_order(const SlabShape& traits, const DeviceLimits& limits) {
  if (traits.dimensions < 3 || limits.cluster_blocks == 0) return {};
  const double without = cost_without_clusters(traits, limits);
  const auto cost_with = [&](RowOrder order) {
    SlabShape ordered = traits;
    ordered.order = order;
    double sum = 0;
    for (int inputs = 1; inputs <= 3; ++inputs) {
      const auto tiling =
          best_below(order.is_plain() ? without : HUGE_VAL, ordered, inputs, limits);
      // A stage with one input has three tasks for a plane.
      const int transforms = inputs == 1 ? 6 : transforms_with(inputs);
      sum += transforms * (tiling ? tiling->cost : order.is_plain() ? without : HUGE_VAL);
    }
    return sum;
  };
  std::vector<RowOrder> orders{{}};
  for (const int strands : first_factors(traits.points[0], largest_round, longest_strand)) {
    const RowOrder order = order_for({.row_length = traits.points[0], .strands = strands});
    if (!order.is_plain()) orders.push_back(order);
  }
  return std::ranges::min(orders, {}, cost_with);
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

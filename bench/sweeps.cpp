#include "sweeps.hpp"

#include <fmt/ranges.h>

#include <cstdio>
#include <map>
#include <random>

#include "base/text.hpp"
#include "gpu/programs.hpp"

namespace sonotile::core::bench {

using gpu::Tiling;

std::string describe(const Tiling& tiling) {
  return formatted("radices {} threads {} lines {} blocks {} lookahead {}",
                   fmt::join(tiling.plan.radices, "x"), tiling.threads, tiling.lines,
                   tiling.least_blocks, tiling.lookahead);
}

std::string describe(const gpu::PlaneTiling& tiling) {
  const auto part = [](const Tiling& lines) {
    return formatted("{} of {} by {} threads", lines.lines, fmt::join(lines.plan.radices, "x"),
                     lines.threads);
  };
  return formatted("row pairs {}, columns {}, blocks {}, cost {:.0f}", part(tiling.rows),
                   part(tiling.columns), tiling.blocks, tiling.cost);
}

std::string describe(const gpu::ClusterKernel& kernel, RowOrder order) {
  const gpu::ClusterTiling& tiling = kernel.stage().tiling;
  const gpu::ClusterShape& shape = tiling.shape;
  return formatted(
      "combs {}x{} strands {}x{} run {} cluster {} threads {} blocks {} loops {:d} resident {} "
      "registers {} local {} cost {:.3f}",
      shape.combs, shape.comb_rows(), shape.strands, shape.strand_points(), order.run, shape.blocks,
      tiling.threads, tiling.blocks, tiling.loops, kernel.resident_clusters(),
      kernel.kernel().registers(), kernel.kernel().local_bytes(), tiling.cost);
}

const gpu::ClusterKernel* cluster_of(const gpu::KernelSet& kernels, const Stage& stage) {
  for (const gpu::ClusterKernel& kernel : kernels.clusters()) {
    if (kernel.stage().serves(std::get<PlaneStage>(stage))) return &kernel;
  }
  return nullptr;
}

void print(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

namespace {

/// The rule's choice, and then a random sample of its neighbours.
std::vector<Tiling> alternatives(const Kernel& row, const gpu::Geometry& geometry,
                                 const gpu::DeviceLimits& limits, std::size_t count) {
  std::vector<Tiling> tilings{choose_tiling(row, geometry, limits)};
  const std::vector<Tiling> lines = gpu::line_candidates(row.kind, geometry.line_length(row.kind));
  std::mt19937 random(row.registers.per_value);
  const auto one_of = [&](std::initializer_list<int> values) {
    return std::data(values)[random() % values.size()];
  };
  for (int attempt = 0; attempt < 10000 && tilings.size() < count; ++attempt) {
    const Tiling& line =
        lines[std::min<std::size_t>(one_of({0, 0, 0, 1, 1, 2, 3, 4, 5, 7}), lines.size() - 1)];
    const int block = row.kind == KernelKind::rows
                          ? std::max(1, one_of({32, 64, 128, 256}) / line.threads)
                          : one_of({4, 8, 8, 16, 16, 32});
    Tiling tiling = with_lines(row, line, block, geometry, limits);
    tiling.least_blocks = std::max(1, tiling.least_blocks * one_of({3, 4, 4, 5, 6}) / 4);

    if (row.kind == KernelKind::pencils)
      tiling.lookahead = one_of({0, 0, 1, 2}) * limits.multiprocessors;
    const auto same = [&](const Tiling& other) { return describe(other) == describe(tiling); };
    if (tiling.block_threads() * tiling.least_blocks <= limits.threads_per_multiprocessor &&
        tiling.block_threads() <= 1024 && !tiling.exchange_in_global &&
        std::ranges::none_of(tilings, same)) {
      tilings.push_back(tiling);
    }
  }
  return tilings;
}

/// The rows' own order, and others with runs of four and strands of a useful length.
std::vector<RowOrder> orders_to_try(const SlabShape& traits) {
  std::vector<RowOrder> orders{traits.order};
  for (int points = 8; points <= 24; points += 4) {
    const int strands = traits.points[0] / points;
    if (traits.points[0] % points == 0 && strands != traits.order.stride)
      orders.push_back({strands, 4});
  }
  return orders;
}

}  // namespace

void sweep_lines(Replayer& replayer, const gpu::Device& device, ThreadPool& pool,
                 std::size_t count) {
  struct Trial {
    const Kernel* row;
    Tiling tiling;
    jit::Binary binary;
    std::string resources;
  };
  const gpu::Geometry& geometry = replayer.kernels().geometry();
  std::vector<std::vector<Trial>> rounds(count);
  std::vector<Trial*> trials;
  for (const Kernel* row : gpu::kernels_of(replayer.stages())) {
    if (!gpu::works_on_lines(*row)) continue;
    const auto tilings = alternatives(*row, geometry, replayer.kernels().limits(), count);
    for (std::size_t i = 0; i < tilings.size(); ++i) rounds[i].push_back({row, tilings[i]});
  }
  for (std::vector<Trial>& round : rounds) {
    for (Trial& trial : round) trials.push_back(&trial);
  }
  pool.for_each(std::ssize(trials), [&](Index i, int /*thread*/) {
    Trial& trial = *trials[i];
    trial.binary = device.compiler->compile(program_of(*trial.row, geometry, trial.tiling));
  });

  std::multimap<std::pair<std::string, double>, std::string> results;
  for (std::vector<Trial>& round : rounds) {
    for (Trial& trial : round) {
      const ferry::Kernel& kernel = replayer.kernels().load(*trial.row, trial.tiling, trial.binary);
      trial.resources =
          formatted("registers {} local {}{}", kernel.registers(), kernel.local_bytes(),
                    &round == rounds.data() ? " (the rule's)" : "");
    }
    std::map<const Kernel*, double> seconds;
    for (const Launch& launch : replayer.time_launches()) seconds[launch.row] += launch.seconds;
    for (const Trial& trial : round) {
      results.insert(
          {{trial.row->work, seconds[trial.row]}, describe(trial.tiling) + " " + trial.resources});
    }
  }
  for (const auto& [key, text] : results) {
    print(formatted("{:32} {:8.1f} us  {}", key.first, 1e6 * key.second, text));
  }
}

gpu::StagePlan without_clusters(Replayer& replayer, const std::optional<gpu::PlaneTiling>& planes) {
  gpu::DeviceLimits limits = replayer.kernels().limits();
  limits.cluster_blocks = 0;
  return plan_stages(replayer.stages(), replayer.kernels().geometry(), limits, planes);
}

void sweep_clusters(Replayer& replayer, const gpu::Device& device, ThreadPool& pool,
                    std::size_t count) {
  gpu::KernelSet& kernels = replayer.kernels();
  gpu::DeviceLimits limits = kernels.limits();
  limits.insists_on_clusters = true;
  // Another order only shuffles the medium and the wave, which takes the same time.
  auto& traits = const_cast<SlabShape&>(*kernels.geometry().traits);
  const RowOrder own = traits.order;
  std::multimap<std::pair<std::string, double>, std::string> results;
  for (const RowOrder order : orders_to_try(traits)) {
    traits.order = order;
    std::vector plans(count, plan_stages(replayer.stages(), kernels.geometry(), limits));
    for (std::size_t i = 0; i < count; ++i) {
      for (gpu::ClusterStage& stage : plans[i].clusters) {
        const auto tilings = cluster_candidates(traits, stage.jobs.inputs(), limits);
        stage.tiling = tilings[i % tilings.size()];
        device.compiler->anticipate(program_of(stage, kernels.geometry()));
      }
    }
    for (const gpu::StagePlan& plan : plans) {
      kernels.build(plan, *device.compiler, pool);
      if (!std::ranges::all_of(kernels.clusters(), &gpu::ClusterKernel::fits)) continue;
      for (const Launch& launch : replayer.time_launches()) {
        const gpu::ClusterKernel* kernel =
            launch.row == nullptr ? cluster_of(kernels, *launch.stage) : nullptr;
        if (kernel != nullptr)
          results.insert({{kernel->stage().rows->work, launch.seconds}, describe(*kernel, order)});
      }
    }
  }
  traits.order = own;
  for (const auto& [key, text] : results)
    print(formatted("{:32} {:8.1f} us  {}", key.first, 1e6 * key.second, text));
}

void sweep_planes(Replayer& replayer, const gpu::Device& device, ThreadPool& pool,
                  std::size_t count) {
  gpu::KernelSet& kernels = replayer.kernels();
  if (kernels.geometry().traits->dimensions < 3) return;
  const auto tilings = plane_candidates(kernels.geometry(), kernels.limits());
  for (const gpu::PlaneTiling& tiling : std::span(tilings).first(std::min(count, tilings.size()))) {
    kernels.build(without_clusters(replayer, tiling), *device.compiler, pool);
    print(formatted("{:.4f} ms a step with {}", 1e3 * replayer.time_step(), describe(tiling)));
  }
}

}  // namespace sonotile::core::bench

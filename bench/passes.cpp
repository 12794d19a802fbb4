// sonotile-passes INPUT.h5 [CANDIDATES]
//
// Times each kernel of a typical step on the GPU, against a plain copy. With CANDIDATES, it also
// times each plane stage in its other forms, and tries that many shapes of each kernel. That is how
// the rules in gpu/tiling.cpp, plane_tiling.cpp and cluster_tiling.cpp are checked. The input is of
// a wave or of heat, and bytes are counted only for a wave in a fluid.

#include <cstdio>
#include <thread>

#include "base/text.hpp"
#include "io/heat_input.hpp"
#include "io/input_file.hpp"
#include "models/acoustic/shot.hpp"
#include "models/elastic/shot.hpp"
#include "models/heat/solver.hpp"
#include "sweeps.hpp"
#include "traffic.hpp"

namespace sonotile::core::bench {
namespace {

/// Builds the plan's kernels, and prints the time of each. `wave` is null but for a fluid.
void report(Replayer& replayer, const gpu::StagePlan& plan, const Problem* wave,
            const gpu::Device& device, ThreadPool& pool) {
  gpu::KernelSet& kernels = replayer.kernels();
  kernels.build(plan, *device.compiler, pool);
  const gpu::Geometry& geometry = kernels.geometry();
  const auto bytes_of = [&](const auto&... work) {
    return wave != nullptr
               ? bytes_moved(work..., *wave, static_cast<const acoustic::Traits&>(*geometry.traits))
               : 0;
  };
  const double copy_rate = replayer.copy_rate();
  print(formatted("{}: {:.4f} ms a step; a copy moves {:.2f} TB/s", device.context.device().name,
                  1e3 * replayer.time_step(), copy_rate / 1e12));
  for (const Launch& launch : replayer.time_launches()) {
    const auto line = [&](std::string_view name, double bytes, const std::string& shape) {
      const std::string rate = formatted("{:8.1f} MB {:4.0f}% of copy", bytes / 1e6,
                                         100 * bytes / launch.seconds / copy_rate);
      print(formatted("  {:32} {:8.1f} us {}  {}", name, 1e6 * launch.seconds,
                      wave != nullptr ? rate : "", shape));
    };
    if (const Kernel* row = launch.row) {
      line(row->work, bytes_of(*row, launch.fields),
           describe(choose_tiling(*row, geometry, kernels.limits())));
    } else {
      const gpu::ClusterKernel* cluster = cluster_of(kernels, *launch.stage);
      const auto& stage = std::get<PlaneStage>(*launch.stage);
      line(formatted("{} planes", stage.call.kernel().work), bytes_of(stage),
           cluster != nullptr ? describe(*cluster, geometry.traits->order)
                              : describe(plan.planes.value()));
    }
  }
}

void measure(const std::string& path, std::size_t candidates) {
  ThreadPool pool(static_cast<int>(std::thread::hardware_concurrency()));
  const gpu::Device device = gpu::open_device(ferry::Driver::load(), 0, {});
  const Team team{
      .slabs = {[&](ThreadPool& threads) { return std::make_unique<Replayer>(device, threads); }}};
  const auto replay = [&](Backend& backend, const Problem* wave) {
    auto& replayer = dynamic_cast<Replayer&>(backend);
    const gpu::Geometry& geometry = replayer.kernels().geometry();
    const gpu::StagePlan plan = plan_stages(replayer.stages(), geometry, device.limits);
    report(replayer, plan, wave, device, pool);
    if (candidates == 0) return;
    if (!plan.clusters.empty()) sweep_clusters(replayer, device, pool, candidates);
    report(replayer, without_clusters(replayer, std::nullopt), wave, device, pool);
    sweep_lines(replayer, device, pool, candidates);
    sweep_planes(replayer, device, pool, candidates);
  };

  if (is_heat_input(path)) {
    const HeatInput input(path);
    const heat::Domain domain(input.problem());
    const heat::Method method{{.final = true, .peak = true, .dose = true}};
    heat::SlabSet slabs(input.problem(), input.fields(), domain, method, team, pool);
    slabs.prepare();
    heat::Solver solver(input.problem(), method, slabs);
    solver.start(std::vector<Index>(input.problem().protocol.segments().size(), 1));
    // In a train of pulses, the last of these steps heats.
    solver.advance({0, std::min<Index>(input.problem().protocol.steps(), 31)}, {},
                   [](Index) { return true; });
    replay(slabs.own().front().backend(), nullptr);
    return;
  }
  InputFile input(path);
  const Problem& problem = input.problem();
  Recording recording;
  recording.pressure.add(Measure::raw);
  const auto run = [&](WaveShot&& shot) {
    shot.prepare();
    shot.advance({0, std::min<Index>(problem.steps, 30)}, nullptr, [](Index) { return true; });
    replay(shot.own_slabs().front().get().backend(), problem.elastic ? nullptr : &problem);
  };
  if (problem.elastic) {
    const elastic::LoadedMedium medium(problem, input, team, pool);
    run(elastic::Shot(medium, team.ranks, problem, recording, input, pool, false));
  } else {
    const acoustic::LoadedMedium medium(problem, input, team, pool);
    run(acoustic::Shot(medium, team.ranks, problem, recording, input, pool));
  }
}

}  // namespace
}  // namespace sonotile::core::bench

int main(int argc, char** argv) {
  try {
    if (argc < 2 || argc > 3)
      throw std::runtime_error("usage: sonotile-passes INPUT.h5 [CANDIDATES]");
    sonotile::core::bench::measure(argv[1], argc == 3 ? std::stoul(argv[2]) : 0);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

// sonotile-passes INPUT.h5 [CANDIDATES]
//
// Times each kernel of a typical step on the GPU, against a plain copy. Plane stages that are one
// kernel are then timed as three. With CANDIDATES, it also tries that many other tilings of each
// kernel, which is how the rules in gpu/tiling.cpp and gpu/plane_tiling.cpp are checked. The input
// is of a wave or of heat, and bytes are counted only for a wave.

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <sstream>
#include <thread>

#include "base/text.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/programs.hpp"
#include "io/heat_input.hpp"
#include "io/input_file.hpp"
#include "models/acoustic/kernel_table.hpp"
#include "models/acoustic/shot.hpp"
#include "models/heat/solver.hpp"
#include "traffic.hpp"

namespace sonotile::core::bench {
namespace {

using gpu::Tiling;

constexpr int repeats = 5;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

struct Launch {
  const Stage* stage;
  /// Null for a whole plane stage.
  const Kernel* row;
  int fields;
  double seconds;
};

/// Keeps the stages of the last step, to run them again.
class Replayer final : public gpu::GpuBackend {
 public:
  using GpuBackend::GpuBackend;

  void run(const Stage& stage, const Frame& frame) override {
    GpuBackend::run(stage, frame);
    if (&kernel_of(stage) == &acoustic::kernels.energy) return;
    if (ended_) stages_.clear();
    ended_ = &kernel_of(stage) == &acoustic::kernels.sample ||
             &kernel_of(stage) == &heat::kernels.update;
    stages_.push_back(stage);
    frame_ = frame;
  }

  [[nodiscard]] std::span<const Stage> stages() const { return stages_; }

  /// Events between the kernels keep them from overlapping, so a step takes less than their sum.
  std::vector<Launch> time_launches() {
    std::vector<Launch> launches;
    std::vector<ferry::Event> events;
    const auto mark = [&] {
      events.emplace_back(stream()->context(), ferry::Timing::on).record(*stream());
    };
    for (const Stage& stage : stages_) kernels().run(stage, frame_);
    mark();
    for (int repeat = 0; repeat < repeats; ++repeat) {
      launches.clear();
      for (const Stage& stage : stages_) {
        kernels().run(stage, frame_, [&](const Kernel* row, int fields) {
          mark();
          launches.push_back({&stage, row, fields, 0});
        });
      }
    }
    finish();
    for (std::size_t i = 0; i < launches.size(); ++i) {
      std::vector<double> seconds;
      for (std::size_t end = i + 1; end < events.size(); end += launches.size()) {
        seconds.push_back(events[end].seconds_since(events[end - 1]));
      }
      launches[i].seconds = median(seconds);
    }
    return launches;
  }

  double time_step() {
    return time([&] {
      for (const Stage& stage : stages_) kernels().run(stage, frame_);
    });
  }

  /// Bytes read and written a second.
  double copy_rate() {
    constexpr std::size_t bytes = std::size_t{1} << 30;
    const ferry::DeviceBuffer buffer(stream()->context(), 2 * bytes);
    return 2.0 * bytes / time([&] { stream()->copy(buffer.data(), buffer.data() + bytes, bytes); });
  }

 private:
  double time(const std::function<void()>& work) {
    const ferry::Event start(stream()->context(), ferry::Timing::on);
    const ferry::Event end(stream()->context(), ferry::Timing::on);
    work();
    start.record(*stream());
    for (int repeat = 0; repeat < 4 * repeats; ++repeat) work();
    end.record(*stream());
    finish();
    return end.seconds_since(start) / (4 * repeats);
  }

  std::vector<Stage> stages_;
  Frame frame_;
  bool ended_ = false;
};

std::string describe(const Tiling& tiling) {
  return formatted("radices {} threads {} lines {} blocks {} lookahead {} spare {:d}",
                   fmt::join(tiling.plan.radices, "x"), tiling.threads, tiling.lines,
                   tiling.least_blocks, tiling.lookahead, tiling.has_spare);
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
      "registers {} local {} cost {:.3f} variant {}",
      shape.combs, shape.comb_rows(), shape.strands, shape.strand_points(), order.run, shape.blocks,
      tiling.threads, tiling.blocks, tiling.loops, kernel.resident_clusters(),
      kernel.kernel().registers(), kernel.kernel().local_bytes(), tiling.cost, tiling.variant);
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

/// The rule's choice, and then a random sample of its neighbours.
std::vector<Tiling> alternatives(const Kernel& row, const gpu::Geometry& geometry,
                                 const gpu::DeviceLimits& limits, std::size_t count) {
  std::vector<Tiling> tilings{choose_tiling(row, geometry, limits)};
  const std::vector<Tiling> lines = gpu::line_candidates(row.kind, geometry.line_length(row.kind));
  if (std::getenv("PEN")) {
    if (row.kind != KernelKind::pencils) return {};
    int taken = 0;
    for (const Tiling& line : lines) {
      const bool two =
          line.plan.radices.size() == 2 && line.threads == std::ranges::max(line.plan.radices);
      if (&line != lines.data() && (!two || ++taken > 2)) continue;
      for (int width : {8, 16})
        for (bool spare : {false, true}) {
          if (spare && !row.registers_with_spare) continue;
          Tiling t = with_lines(row, line, width, geometry, limits);
          t.has_spare = spare;
          const int v = t.values_per_thread();
          const int regs =
              round_up(row.registers_with_spare && !spare ? 4 * v + 40 : 2 * v + 32, 8);
          t.least_blocks = blocks_within(limits, t.block_threads(), regs, t.exchange_bytes());
          if (t.least_blocks > 0 && tilings.size() < 14) tilings.push_back(t);
        }
    }
    return tilings;
  }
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

void sweep(Replayer& replayer, const gpu::Device& device, ThreadPool& pool, std::size_t count) {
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

/// The best few of a stage's shapes, and then neighbours of the very best.
std::vector<gpu::ClusterTiling> alternatives(const SlabShape& traits, int inputs,
                                             const gpu::DeviceLimits& limits, std::size_t count) {
  const std::vector<gpu::ClusterTiling> all = cluster_candidates(traits, inputs, limits);
  std::vector<gpu::ClusterTiling> tilings;
  if (all.empty()) return tilings;
  tilings.push_back(all.front());
  static std::mt19937 random(1);
  const auto end =
      std::ranges::find_if(all, [&](auto& t) { return t.cost > 1.15 * all.front().cost; }) -
      all.begin();
  for (int attempt = 0; attempt < 100 && tilings.size() < count; ++attempt) {
    auto t = all[std::min(random() % end, random() % end)];
    if (random() % 3 == 0) t.loops = !t.loops;
    if (random() % 3 == 0 && t.blocks > 2) t.blocks = t.blocks * 3 / 4;
    if (std::ranges::none_of(tilings, [&](auto& o) {
          return o.shape.combs == t.shape.combs && o.shape.strands == t.shape.strands &&
                 o.shape.blocks == t.shape.blocks && o.threads == t.threads;
        }))
      tilings.push_back(t);
  }
  const char* given = std::getenv(formatted("G{}", inputs).c_str());
  if (!given) return tilings;
  auto g = all.front();
  std::istringstream(given) >> g.shape.combs >> g.shape.strands >> g.shape.blocks >> g.threads >>
      g.blocks >> g.loops;
  if (!traits.order.is_plain() && g.shape.strands != traits.order.stride) return tilings;
  tilings.insert(tilings.begin(), g);
  if (traits.order.is_plain() && !std::getenv("PLAIN")) return tilings;
  const gpu::ClusterTiling best = tilings.front();
  tilings.emplace_back(best).loops = !best.loops;
  tilings.emplace_back(best).blocks = std::max(1, best.blocks - 1);
  tilings.emplace_back(best).blocks = best.blocks + 1;
  for (const char* c = std::getenv("NEAR"); *c; ++c) tilings.emplace_back(best).variant = *c - '0';
  return tilings;
}

/// A change of the rows' order only shuffles the medium and the wave, which takes the same time.
void sweep_clusters(Replayer& replayer, const gpu::Device& device, ThreadPool& pool,
                    std::size_t count) {
  gpu::KernelSet& kernels = replayer.kernels();
  gpu::DeviceLimits limits = kernels.limits();
  limits.insists_on_clusters = true;
  auto& traits = const_cast<SlabShape&>(*kernels.geometry().traits);
  const RowOrder own = traits.order;
  std::vector<RowOrder> orders{own};
  std::istringstream more(std::getenv("ORDERS") ? std::getenv("ORDERS") : "");
  for (int strands = 0; more >> strands;)
    orders.push_back(strands == 0
                         ? RowOrder{}
                         : gpu::order_for({.row_length = traits.points[0], .strands = strands}));
  if (!std::getenv("ORDERS")) {
    for (int strands = 8; strands <= 40; ++strands) {
      const int n = traits.points[0];
      if (n % strands || n / strands < 8 || n / strands > 24 || (strands == own.stride) ||
          orders.size() > 2)
        continue;
      if (auto o = gpu::order_for({.row_length = n, .strands = strands}); !o.is_plain())
        orders.push_back(o);
    }
  }
  const gpu::StagePlan base = plan_stages(replayer.stages(), kernels.geometry(), limits);
  std::vector<std::pair<RowOrder, gpu::StagePlan>> plans;
  std::vector<jit::Program> programs;
  for (const RowOrder order : orders) {
    traits.order = order;
    const std::size_t first = plans.size();
    for (std::size_t stage = 0; stage < base.clusters.size(); ++stage) {
      auto tilings = alternatives(traits, base.clusters[stage].jobs.inputs(), limits, count);
      for (std::size_t i = 0; i < tilings.size(); ++i) {
        if (first + i == plans.size())
          plans.emplace_back(order, i == 0 ? base : plans.back().second);
        plans[first + i].second.clusters[stage].tiling = tilings[i];
        programs.push_back(program_of(plans[first + i].second.clusters[stage], kernels.geometry()));
      }
    }
  }
  pool.for_each(std::ssize(programs),
                [&](Index i, int /*thread*/) { (void)device.compiler->compile(programs[i]); });
  if (std::getenv("COMPILE")) std::exit(0);
  std::multimap<std::pair<std::string, double>, std::string> results;
  for (const auto& [order, plan] : plans) {
    traits.order = order;
    kernels.build(plan, *device.compiler, pool);
    if (!std::ranges::all_of(kernels.clusters(), &gpu::ClusterKernel::fits)) continue;
    for (const Launch& launch : replayer.time_launches()) {
      if (launch.row != nullptr) continue;
      results.insert({{kernel_of(*launch.stage).work, launch.seconds},
                      describe(*cluster_of(kernels, *launch.stage), order)});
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

/// Builds the plan's kernels, and prints the time of each. `wave` is null for heat.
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
  const gpu::Device device =
      gpu::open_device(ferry::Driver::load(), 0,
                       {.clusters = std::getenv("OFF")  ? gpu::ClusterUse::nowhere
                                    : std::getenv("ON") ? gpu::ClusterUse::wherever_possible
                                                        : gpu::ClusterUse::where_faster});
  const Team team{
      .slabs = {[&](ThreadPool& threads) { return std::make_unique<Replayer>(device, threads); }}};
  const auto replay = [&](Backend& backend, const Problem* wave) {
    auto& replayer = dynamic_cast<Replayer&>(backend);
    const gpu::Geometry& geometry = replayer.kernels().geometry();
    const gpu::StagePlan plan = plan_stages(replayer.stages(), geometry, device.limits);
    report(replayer, plan, wave, device, pool);
    if (std::getenv("PEN")) sweep(replayer, device, pool, 14);
    if (candidates > 0 && std::getenv("CL")) {
      sweep_clusters(replayer, device, pool, candidates);
      return;
    }
    if (std::getenv("CL")) return;
    if (!plan.clusters.empty() && candidates > 0)
      sweep_clusters(replayer, device, pool, candidates);
    const auto planes = choose_plane_tiling(geometry, device.limits);
    if (planes && !plan.clusters.empty())
      report(replayer, without_clusters(replayer, planes), wave, device, pool);
    if (planes || !plan.clusters.empty())
      report(replayer, without_clusters(replayer, std::nullopt), wave, device, pool);
    if (candidates == 0) return;
    sweep(replayer, device, pool, candidates);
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
  const acoustic::LoadedMedium medium(problem, input, team, pool);
  acoustic::Shot shot(medium, team.ranks, problem, recording, input, pool);
  shot.prepare();
  shot.advance({0, std::min<Index>(problem.steps, 30)}, nullptr, [](Index) { return true; });
  replay(shot.slabs().front().backend(), &problem);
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

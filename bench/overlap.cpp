// sonotile-overlap NX NY NZ SLABS [Y_PARTS [GROUPS]]
//
// Steps one slab of a split on the GPU, with the solver's own kernels and coupling, while paced
// copies stand in for the other slabs. It reports how much of the transfers is hidden, and what the
// kernels lose by them. With Y_PARTS above 0 the split is local, at an overlap of 8. GROUPS
// overrides the number of groups of planes. The medium is uniform, with power-law absorption, and
// at rest.

#include <bit>
#include <cstdio>
#include <thread>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "engine/coupling.hpp"
#include "gpu/gpu_backend.hpp"
#include "models/acoustic/constants.hpp"
#include "models/acoustic/schedule.hpp"
#include "models/acoustic/slab.hpp"
#include "paced_links.hpp"

namespace sonotile::core::bench {
namespace {

constexpr int overlap = 8;
constexpr int timed_steps = 5;

Problem uniform_problem(const std::array<Index, 3>& size) {
  Problem problem{.steps = 1, .dt = 2e-8F};
  for (int axis = 0; axis < 3; ++axis)
    problem.grid.axes.at(axis) = {size.at(axis), 1e-4F, std::min<Index>(10, size.at(axis) / 4), 2};
  Medium& medium = problem.medium = {
      .reference_speed = 1500, .absorption = Absorption::power_law, .alpha_power = 1.5F};
  medium.uniform.fill(1000);
  medium.uniform.at(ordinal(InputField::sound_speed)) = medium.reference_speed;
  medium.uniform.at(ordinal(InputField::absorption)) = 0.75F;
  return problem;
}

class NoData final : public ProblemData {
 public:
  void read_field(InputField /*field*/, Range /*rows*/, std::span<float> /*values*/) override {}
  void read_signal(SourceKind /*kind*/, Range /*steps*/, std::span<float> /*values*/) override {}
  void read_signal(SourceKind /*kind*/, Range /*steps*/, Range /*columns*/,
                   std::span<float> /*values*/) override {}
};

class WatchedBackend final : public gpu::GpuBackend {
 public:
  using GpuBackend::GpuBackend;

  void run(const Stage& stage, const Frame& frame) override {
    if (const auto* pencils = std::get_if<PencilStage>(&stage);
        pencils != nullptr && before_pencils)
      before_pencils(*pencils);
    GpuBackend::run(stage, frame);
  }

  std::function<void(const PencilStage& stage)> before_pencils;
};

/// What an exact slab's pencil stage loads from its peers and stores to them.
double bytes_of_kernel(const PencilStage& stage, const Slab& slab, int slabs, int groups) {
  const double spectrum =
      static_cast<double>(sizeof(Bin) * slab.planes().size() * slab.plane_columns()) * (slabs - 1) /
      slabs;
  const int outputs = std::popcount(joined(stage.writes));
  return groups == 1 ? spectrum * (std::popcount(joined(stage.reads)) + outputs)
                     : spectrum * outputs * direct_groups(groups) / groups;
}

void measure(const Problem& problem, const Decomposition& decomposition, int groups) {
  ThreadPool pool(static_cast<int>(std::thread::hardware_concurrency()));
  const gpu::Device device = gpu::open_device(ferry::Driver::load(), 0, {});
  auto owned = std::make_unique<WatchedBackend>(device, pool);
  WatchedBackend& backend = *owned;
  const Block block = block_of(decomposition, problem.grid, 0);
  NoData data;
  const Recording recording;
  const acoustic::Slab slab(problem, recording, block,
                            acoustic::load_medium(problem, data, backend, block), 1,
                            std::move(owned));
  const Rates rates;
  PacedLinks links(slab, decomposition, rates);
  if (!decomposition.local() && decomposition.slabs > 1 && links.all_addressable()) {
    backend.before_pencils = [&](const PencilStage& stage) {
      links.pace_kernel(bytes_of_kernel(stage, slab, decomposition.slabs, groups));
    };
  }
  const std::vector<Stage> stages = acoustic::free_step_stages(problem);
  const auto coupling = couple({problem.grid,
                                decomposition,
                                {slab},
                                acoustic::angle_per_wavenumber(problem),
                                decomposition.slabs > 1 ? &links : nullptr,
                                stages,
                                groups});
  backend.bind(slab.traits(), slab.view(), coupling->views(0), stages);

  // In ms a step: in all, with the slab waiting, and with a link at work.
  const auto time = [&](bool with_links, bool timing_waits) {
    links.switch_on(with_links);
    coupling->weigh_waits(timing_waits ? 1 : 0);
    std::array<double, 3> seconds{};
    // The first round makes the events.
    for (int round = 0; round < 2; ++round) {
      const double waited = backend.seconds_waited();
      Stopwatch stopwatch;
      for (int step = 0; step < timed_steps; ++step) coupling->run(stages, {{{0, 1}}});
      backend.finish();
      seconds = {stopwatch.lap(), backend.seconds_waited() - waited, links.take_busy_seconds()};
    }
    for (double& each : seconds) each *= 1e3 / timed_steps;
    return seconds;
  };
  const double alone = time(false, false)[0];
  const double step = time(true, false)[0];
  const auto [traced, waiting, busy] = time(true, true);
  Stopwatch queueing;
  coupling->weigh_waits(0);
  coupling->run(stages, {{{0, 1}}});
  const double queued = 1e3 * queueing.lap();
  backend.finish();
  const double model =
      1e3 * predict_step(problem.grid, decomposition, groups, load_of(stages), rates);
  fmt::print("{:.2f} ms a step in {}; the model gives {:.2f}. The host queues one in {:.2f} ms.\n",
             step, counted(groups, "group"), model, queued);
  if (decomposition.slabs == 1) return;
  fmt::print("Kernels alone: {:.2f} ms. Beside the transfers: {:.2f} ms, which is {:.0f}% more.\n",
             alone, traced - waiting, 100 * ((traced - waiting) / alone - 1));
  fmt::print(
      "Transfers at {:.0f} and {:.0f} GB/s: {:.2f} ms. Waiting for them: {:.2f} ms, so "
      "{:.0f}% is hidden.\n",
      1e-9 * rates.near, 1e-9 * rates.far, busy, waiting, 100 * (1 - waiting / busy));
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 4 || arguments.size() > 6)
    throw Error("usage: sonotile-overlap NX NY NZ SLABS [Y_PARTS [GROUPS]]");
  const auto number = [&](std::size_t i) {
    return i < arguments.size() ? std::stoi(arguments[i]) : 0;
  };
  const Problem problem = uniform_problem({number(0), number(1), number(2)});
  const Decomposition decomposition{number(3), number(4) > 0 ? overlap : 0, std::max(1, number(4))};
  check_decomposition(decomposition, problem.grid);
  measure(problem, decomposition,
          number(5) > 0 ? number(5)
                        : chosen_groups(problem.grid, decomposition, EarlySending::where_faster));
}

}  // namespace
}  // namespace sonotile::core::bench

int main(int argc, char** argv) {
  try {
    sonotile::core::bench::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

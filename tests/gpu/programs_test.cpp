// These need NVRTC but no GPU. The emulator runs the same programs in tests/python.

#include "gpu/programs.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <regex>

#include "base/error.hpp"
#include "gpu/gpu_backend.hpp"
#include "models/acoustic/kernel_table.hpp"
#include "models/acoustic/layout.hpp"
#include "models/acoustic/schedule.hpp"
#include "models/elastic/kernel_table.hpp"
#include "models/elastic/layout.hpp"
#include "models/steady/kernel_table.hpp"
#include "models/steady/layout.hpp"

namespace sonotile::core::gpu {
namespace {

using acoustic::kernels;

struct Architecture {
  int number;
  DeviceLimits limits;
};

constexpr Architecture volta{70, {80, 2048, 32, 96 << 10, 96 << 10, 6 << 20}};
constexpr Architecture turing{75, {40, 1024, 16, 64 << 10, 64 << 10, 4 << 20}};
constexpr Architecture ampere{80, {108, 2048, 32, 163 << 10, 164 << 10, 40 << 20}};
constexpr Architecture ada{89, {128, 1536, 16, 99 << 10, 100 << 10, 72 << 20}};
constexpr Architecture hopper{90, {132, 2048, 32, 227 << 10, 228 << 10, 50 << 20, 16}};
constexpr Architecture blackwell{120, {170, 1536, 16, 99 << 10, 100 << 10, 96 << 20}};

/// With every feature that has code of its own in the kernels.
Geometry geometry_of(std::array<Index, 3> points, Absorption absorption, MapKind maps) {
  Problem problem{.dt = 1};
  for (int axis = 0; axis < 3; ++axis) {
    problem.grid.axes.at(axis) = {.points = points.at(axis),
                                  .pml_size = points.at(axis) > 20 ? 10 : 0};
  }
  problem.medium = {.nonlinear = true, .absorption = absorption, .alpha_power = 1.5};
  problem.sources = {{.kind = SourceKind::velocity_x}, {.kind = SourceKind::pressure}};
  Recording recording;
  recording.pressure.add(Measure::max_all);
  recording.velocity.add(Measure::max_all);
  const Grid& grid = problem.grid;
  static std::deque<acoustic::Traits> kept;
  auto& traits =
      kept.emplace_back(acoustic::traits_of(problem, recording, whole_grid(grid), preferences));
  std::ranges::fill(traits.maps, maps);
  return {.traits = &traits,
          .rows = static_cast<int>(grid.rows()),
          .pencil_length = static_cast<int>(plane_count(grid)),
          .pencil_columns = rows_per_plane(grid) * traits.pitch,
          .kept = {0, plane_count(grid)}};
}

jit::Compiler compiler_for(const Architecture& architecture) {
  jit::Settings settings = jit::Settings::defaults();
  settings.cache_folder.clear();
  return jit::Compiler({architecture.number, 13000}, settings);
}

void expect_compiles(const jit::Compiler& compiler, const jit::Program& program) {
  const jit::Binary binary = compiler.compile(program);
  EXPECT_FALSE(binary.image.empty()) << program.name;
  // NVRTC 12.9 says of every program for Volta that it is deprecated.
  const std::size_t notice = binary.log.find("warning: Architectures prior to");
  EXPECT_EQ(binary.log.find("warning"), notice) << binary.log;
  EXPECT_EQ(binary.log.rfind("warning"), notice) << binary.log;
}

void expect_all_compile(const Architecture& architecture, const Geometry& geometry) {
  const jit::Compiler compiler = compiler_for(architecture);
  std::vector<jit::Program> programs{field_program(), import_program()};
  for (const Kernel* kernel : std::initializer_list<const Kernel*>{
           &forward_y, &inverse_y, &branching_inverse_y, &kernels.velocity, &kernels.density,
           &kernels.pressure, &kernels.analyse, &kernels.synthesise, &kernels.pencils,
           &kernels.branching_pencils, &kernels.sample, &kernels.spread, &kernels.energy,
           &kernels.conversion}) {
    programs.push_back(
        program_of(*kernel, geometry, choose_tiling(*kernel, geometry, architecture.limits)));
  }
  for (const jit::Program& program : programs) expect_compiles(compiler, program);
}

void expect_planes_compile(const Architecture& architecture, const Kernel& work) {
  const Geometry geometry = geometry_of({288, 320, 432}, Absorption::power_law, MapKind::field);
  const PlaneTiling tiling = plane_candidates(geometry, architecture.limits).at(0);
  expect_compiles(compiler_for(architecture), program_of(work, geometry, tiling));
}

TEST(Programs, CompileForVoltaWithNvrtc12) {
  try {
    (void)compiler_for(volta);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  expect_all_compile(volta, geometry_of({96, 80, 64}, Absorption::power_law, MapKind::segmented));
  expect_planes_compile(volta, kernels.density);
}

TEST(Programs, WholePlaneStagesCompileWhereTheCacheIsLarge) {
  expect_planes_compile(ampere, kernels.velocity);
  expect_planes_compile(blackwell, kernels.pressure);
}

std::vector<Stage> stages_of_a_step() {
  Problem problem{
      .dt = 1,
      .medium = {.reference_speed = 1, .absorption = Absorption::power_law, .alpha_power = 1.5}};
  for (Axis& axis : problem.grid.axes) axis.points = 2;
  return acoustic::free_step_stages(problem);
}

TEST(Programs, ClusterStagesCompileWithDerivedStepsAndOrderedRows) {
  const Geometry geometry = geometry_of({288, 320, 432}, Absorption::power_law, MapKind::field);
  auto& traits =
      const_cast<acoustic::Traits&>(static_cast<const acoustic::Traits&>(*geometry.traits));
  traits.order = choose_row_order(traits, hopper.limits);
  traits.derives_steps = true;
  ASSERT_FALSE(traits.order.is_plain());
  const StagePlan plan = plan_stages(stages_of_a_step(), geometry, hopper.limits);
  ASSERT_EQ(plan.clusters.size(), 3U);
  const jit::Compiler compiler = compiler_for(hopper);
  for (const ClusterStage& stage : plan.clusters)
    expect_compiles(compiler, program_of(stage, geometry));
}

TEST(Programs, CompileForTuring) {
  expect_all_compile(turing, geometry_of({81, 81, 125}, Absorption::stokes, MapKind::field));
}

TEST(Programs, CompileForAmpere) {
  expect_all_compile(ampere, geometry_of({675, 800, 1}, Absorption::none, MapKind::uniform));
}

TEST(Programs, CompileForAda) {
  expect_all_compile(ada, geometry_of({512, 512, 512}, Absorption::power_law, MapKind::segmented));
}

TEST(Programs, CompileForHopperWithLargePrimesAndBorrowedPlanes) {
  Geometry geometry = geometry_of({127, 254, 301}, Absorption::power_law, MapKind::field);
  geometry.own_pencils = false;
  geometry.kept = {16, 280};
  expect_all_compile(hopper, geometry);
}

TEST(Programs, CompileForBlackwell) {
  expect_all_compile(blackwell,
                     geometry_of({288, 320, 432}, Absorption::power_law, MapKind::field));
}

TEST(Programs, TheSteadyStateCompilesIn2DAnd3D) {
  const steady::KernelTable& own = steady::kernels;
  const jit::Compiler compiler = compiler_for(hopper);
  for (const Index planes : {1, 432}) {
    Problem problem;
    problem.grid.axes = {Axis{.points = 288, .pml_size = 10}, Axis{.points = 127, .pml_size = 10},
                         Axis{.points = planes}};
    const Grid& grid = problem.grid;
    steady::Traits traits = steady::traits_of(problem, {.frequency = 1, .drives_velocity = true},
                                              {0, grid.rows()}, preferences);
    std::ranges::fill(traits.maps, MapKind::field);
    const Geometry geometry{.traits = &traits,
                            .rows = static_cast<int>(grid.rows()),
                            .pencil_length = static_cast<int>(plane_count(grid)),
                            .pencil_columns = rows_per_plane(grid) * traits.pitch,
                            .kept = {0, plane_count(grid)}};
    for (const Kernel* kernel : std::initializer_list<const Kernel*>{
             &own.advance, &own.complete_step, &own.blend, &own.rows, &own.columns, &own.pencils,
             &own.scatter, &own.average, &own.prepare, &own.extract, &own.reading, &own.derive}) {
      if (kernel == &own.columns && planes == 1) continue;
      expect_compiles(
          compiler, program_of(*kernel, geometry, choose_tiling(*kernel, geometry, hopper.limits)));
    }
  }
}

TEST(Programs, ElasticKernelsCompileAndHardlySpillAt256Cubed) {
  const elastic::KernelTable& own = elastic::kernels;
  const jit::Compiler compiler = compiler_for(hopper);
  for (const bool viscous : {false, true}) {
    Problem problem{.elastic = true, .elasticity = {.viscous = viscous}};
    problem.grid.axes.fill({.points = 256, .pml_size = 10});
    elastic::Traits traits = elastic::traits_of(problem, {0, problem.grid.rows()}, preferences);
    std::ranges::fill(traits.maps, MapKind::segmented);
    for (const auto map :
         {elastic::Coefficient::chi, elastic::Coefficient::eta, elastic::Coefficient::edge_eta}) {
      if (!viscous) traits.maps[ordinal(map)] = MapKind::uniform;
    }
    const Geometry geometry{.traits = &traits,
                            .rows = 256 * 256,
                            .pencil_length = 256,
                            .pencil_columns = Index{256} * traits.pitch,
                            .kept = {0, 256}};
    std::vector<const Kernel*> wanted{&own.velocity, &own.normal, &own.shear_with_x,
                                      &own.shear_across_x};
    if (viscous) {
      wanted.insert(wanted.end(),
                    {&own.columns, &own.pencils, &own.extremes, &own.pack, &own.unstagger,
                     &own.add_pressure, &own.inject, &own.sample, &own.energy});
    }
    for (const Kernel* kernel : wanted) {
      jit::Program program =
          program_of(*kernel, geometry, choose_tiling(*kernel, geometry, hopper.limits));
      program.options.emplace_back("--ptxas-options=-v");
      const std::string log = compiler.compile(program).log;
      RecordProperty(
          formatted("{}{}", kernel->work + std::strlen("elastic::"), viscous ? "_viscous" : ""),
          log);
      EXPECT_EQ(log.find("warning"), std::string::npos) << log;
      std::smatch spilled;
      ASSERT_TRUE(std::regex_search(log, spilled, std::regex("(\\d+) bytes spill stores"))) << log;
      EXPECT_LE(std::stoi(spilled[1]), 16) << kernel->work;
    }
  }
}

TEST(Programs, ElasticKernelsCompileIn2DWithFreeMaps) {
  Problem problem{.elastic = true, .elasticity = {.viscous = true}};
  problem.grid.axes = {Axis{.points = 75, .pml_size = 10}, Axis{.points = 127, .pml_size = 10}};
  elastic::Traits traits = elastic::traits_of(problem, {0, 127}, preferences);
  std::ranges::fill(traits.maps, MapKind::field);
  const Geometry geometry{.traits = &traits,
                          .rows = 127,
                          .pencil_length = 127,
                          .pencil_columns = traits.pitch,
                          .kept = {0, 127}};
  const elastic::KernelTable& own = elastic::kernels;
  for (const Kernel* kernel : std::initializer_list<const Kernel*>{
           &own.velocity, &own.normal, &own.shear_with_x, &own.pencils}) {
    expect_compiles(compiler_for(turing),
                    program_of(*kernel, geometry, choose_tiling(*kernel, geometry, turing.limits)));
  }
}

// The emulator's compiler lays constants out itself, so only this shows what NVRTC makes of them.
TEST(Programs, TraitsReachTheKernelByteForByte) {
  acoustic::Traits traits;
  std::memset(static_cast<void*>(&traits), 0, sizeof traits);
  traits.dimensions = 3;
  std::ranges::fill(traits.points, 77);
  traits.work_fields = traits.angle_halvings = 2;
  traits.row_ends.stored = traits.pitch = 40;
  traits.odd_rows = traits.nonlinear = traits.pressure_source = traits.keeps_loss = true;
  traits.absorption = Absorption::stokes;
  traits.maps[1] = MapKind::field;
  const Geometry geometry{.traits = &traits, .rows = 77};
  jit::Program program = program_of(kernels.density, geometry,
                                    choose_tiling(kernels.density, geometry, hopper.limits));
  program.source = R"(#include "gpu/kernels/block.cuh"
      extern "C" __global__ void show(const void** at) { *at = &sonotile::core::gpu::slab_traits; })";
  const std::string_view bytes(reinterpret_cast<const char*>(&traits), sizeof traits);
  EXPECT_NE(compiler_for(hopper).compile(program).image.find(bytes), std::string::npos);
}

TEST(Tiling, EveryLengthFitsEveryDevice) {
  std::vector<Index> lengths{4096, 5003, 8192, 30011, 1 << 16};
  for (Index length = 2; length <= 1100; length += length < 300 ? 1 : 7) lengths.push_back(length);
  for (const Architecture& architecture : {turing, hopper, blackwell}) {
    const DeviceLimits& limits = architecture.limits;
    for (const Index length : lengths) {
      const Geometry geometry =
          geometry_of({length, 256, length}, Absorption::none, MapKind::field);
      for (const Kernel* kernel :
           std::initializer_list<const Kernel*>{&kernels.density, &kernels.branching_pencils}) {
        const Tiling tiling = choose_tiling(*kernel, geometry, limits);
        SCOPED_TRACE(testing::Message() << kernel->work << " of " << length);
        EXPECT_EQ(tiling.plan.length, length);
        EXPECT_TRUE(!tiling.plan.convolves() || tiling.plan.span() >= 2 * length - 1);
        EXPECT_LE(tiling.block_threads(), 1024);
        EXPECT_LE(tiling.block_threads() * tiling.least_blocks, limits.threads_per_multiprocessor);
        EXPECT_TRUE(tiling.exchange_in_global
                        ? length > 2048
                        : tiling.exchange_bytes() <= limits.shared_bytes_per_block);
        // One round has no barrier to order several threads' loads and stores.
        EXPECT_TRUE(tiling.plan.radices.size() > 1 || tiling.threads == 1);
      }
    }
  }
}

bool is_one_kernel(std::array<Index, 3> points, const Architecture& architecture) {
  const Geometry geometry = geometry_of(points, Absorption::none, MapKind::field);
  return choose_plane_tiling(geometry, architecture.limits).has_value();
}

TEST(PlaneTiling, OneKernelNeedsALargeCacheSmallPlanesCheapLinesAndEnoughWork) {
  EXPECT_TRUE(is_one_kernel({256, 256, 256}, hopper));
  EXPECT_TRUE(is_one_kernel({512, 512, 512}, ada));
  EXPECT_FALSE(is_one_kernel({256, 256, 256}, turing));
  EXPECT_FALSE(is_one_kernel({1024, 1024, 256}, hopper));
  EXPECT_FALSE(is_one_kernel({256, 254, 256}, hopper));
  EXPECT_FALSE(is_one_kernel({64, 64, 64}, hopper));
  EXPECT_FALSE(is_one_kernel({4096, 4096, 1}, hopper));
}

TEST(PlaneTiling, EveryCandidateFitsItsDevice) {
  const DeviceLimits& limits = ada.limits;
  for (const Index length : {32, 81, 175, 254, 320, 512, 1000}) {
    const Geometry geometry = geometry_of({length, length, 64}, Absorption::none, MapKind::field);
    for (const PlaneTiling& tiling : plane_candidates(geometry, limits)) {
      EXPECT_LE(tiling.blocks * tiling.exchange_bytes(), limits.shared_bytes_per_multiprocessor);
      EXPECT_LE(tiling.exchange_bytes(), limits.shared_bytes_per_block);
      EXPECT_LE(tiling.blocks, limits.blocks_per_multiprocessor);
      EXPECT_LE(tiling.rows.block_threads(), tiling.block_threads());
    }
  }
}

std::size_t stages_in_clusters(std::array<Index, 3> points, const Architecture& architecture) {
  Geometry geometry = geometry_of(points, Absorption::power_law, MapKind::field);
  auto traits = static_cast<const acoustic::Traits&>(*geometry.traits);
  traits.order = choose_row_order(traits, architecture.limits);
  geometry.traits = &traits;
  return plan_stages(stages_of_a_step(), geometry, architecture.limits).clusters.size();
}

TEST(ClusterTiling, NeedsClustersAPlaneThatFitsSmallPrimesAndEnoughWork) {
  EXPECT_EQ(stages_in_clusters({256, 256, 256}, hopper), 3U);
  EXPECT_EQ(stages_in_clusters({315, 175, 175}, hopper), 3U);
  EXPECT_EQ(stages_in_clusters({256, 256, 256}, ada), 0U);
  EXPECT_EQ(stages_in_clusters({1024, 1024, 256}, hopper), 0U);
  EXPECT_EQ(stages_in_clusters({256, 254, 256}, hopper), 0U);
  EXPECT_EQ(stages_in_clusters({64, 64, 64}, hopper), 0U);
  EXPECT_EQ(stages_in_clusters({4096, 4096, 1}, hopper), 0U);
}

TEST(ClusterTiling, TakesEveryLengthThatOneKernelTakesWithoutClusters) {
  int taken = 0;
  for (Index length = 32; length <= 1024; ++length) {
    if (fft::largest_prime_factor(static_cast<int>(length)) > 31) continue;
    for (const std::array<Index, 3> points :
         {std::array<Index, 3>{length, 128, 512}, {128, length, 512}}) {
      const Geometry geometry = geometry_of(points, Absorption::none, MapKind::field);
      if (!choose_plane_tiling(geometry, hopper.limits)) continue;
      ++taken;
      const std::vector<ClusterTiling> tilings =
          cluster_candidates(*geometry.traits, 3, hopper.limits);
      ASSERT_FALSE(tilings.empty()) << points[0] << " by " << points[1];
      const ClusterTiling& best = tilings.front();
      EXPECT_LE(best.blocks * best.shape.shared_bytes(3),
                hopper.limits.shared_bytes_per_multiprocessor);
      EXPECT_GT(best.cost, 0);
    }
  }
  EXPECT_GT(taken, 100);
}

TEST(RowOrder, PutsAStrandsPointsSideBySideAndCanBeUndone) {
  constexpr RowOrder order{.stride = 18, .run = 4};
  for (Index point = 0; point < 600; ++point) {
    EXPECT_EQ(order.inverse().place(order.place(point)), point);
    if (point % 72 < 54) {
      EXPECT_EQ(order.place(point + 18), order.place(point) + 1);
    }
  }
}

TEST(PlaneQueue, EachTaskComesOnceAndAfterAllThatItWaitsFor) {
  for (const int groups : {1, 2, 9}) {
    const PlaneQueue queue{.groups = groups,
                           .inverse_tasks = 4,
                           .row_tasks = 5,
                           .forward_tasks = 2,
                           .rows_lag = 2,
                           .forward_lag = 5};
    std::vector<unsigned> counters(counter_words(groups));
    std::map<std::pair<PlanePhase, int>, unsigned> seen;
    for (unsigned ticket = 0; queue.task(ticket).phase != PlanePhase::end; ++ticket) {
      const PlaneTask task = queue.task(ticket);
      if (task.phase == PlanePhase::nothing) continue;
      EXPECT_EQ(task.number, (seen[{task.phase, task.group}]++));
      if (task.phase != PlanePhase::inverse) {
        EXPECT_EQ(counters.at(task.awaited_counter()), queue.tasks_awaited_by(task));
      }
      if (task.is_awaited()) ++counters.at(task.own_counter());
    }
    EXPECT_EQ(counters.front(), 0U) << "the first counter is the tickets'";
    for (int group = 0; group < groups; ++group) {
      EXPECT_EQ((seen[{PlanePhase::forward, group}]), queue.forward_tasks);
    }
  }
}

}  // namespace
}  // namespace sonotile::core::gpu

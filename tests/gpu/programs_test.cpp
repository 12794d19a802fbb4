// These need NVRTC but no GPU. The emulator runs the same programs in tests/python.

#include "gpu/programs.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "gpu/gpu_backend.hpp"
#include "solver/layout.hpp"

namespace sonotile::gpu {
namespace {

struct Architecture {
  int number;
  DeviceLimits limits;
};

constexpr Architecture turing{75, {40, 1024, 16, 64 << 10, 64 << 10}};
constexpr Architecture ampere{80, {108, 2048, 32, 163 << 10, 164 << 10}};
constexpr Architecture ada{89, {128, 1536, 16, 99 << 10, 100 << 10}};
constexpr Architecture hopper{90, {132, 2048, 32, 227 << 10, 228 << 10}};
constexpr Architecture blackwell{120, {170, 1536, 16, 99 << 10, 100 << 10}};

/// With every feature that has code of its own in the kernels.
Geometry geometry_of(std::array<Index, 3> points, Absorption absorption, MapKind maps) {
  Problem problem;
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
  SlabTraits traits = traits_of(problem, recording, {0, grid.rows()}, preferences);
  std::ranges::fill(traits.maps, maps);
  return {.traits = traits,
          .rows = static_cast<int>(grid.rows()),
          .pencil_length = static_cast<int>(plane_count(grid)),
          .pencil_columns = rows_per_plane(grid) * traits.pitch,
          .kept = {0, plane_count(grid)}};
}

void expect_all_compile(const Architecture& architecture, const Geometry& geometry) {
  jit::Settings settings = jit::Settings::defaults();
  settings.cache_folder.clear();
  const jit::Compiler compiler({architecture.number, 13000}, settings);
  std::vector<jit::Program> programs{conversion_program()};
  for (int number = 0; number < pass_count; ++number) {
    const auto pass = static_cast<Pass>(number);
    programs.push_back(
        program_of(pass, geometry, choose_tiling(pass, geometry, architecture.limits)));
  }
  for (const jit::Program& program : programs) {
    const jit::Binary binary = compiler.compile(program);
    EXPECT_FALSE(binary.image.empty()) << program.name;
    EXPECT_EQ(binary.log.find("warning"), std::string::npos) << binary.log;
  }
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

TEST(Tiling, EveryLengthFitsEveryDevice) {
  std::vector<Index> lengths{4096, 5003, 8192, 30011, 1 << 16};
  for (Index length = 2; length <= 1100; length += length < 300 ? 1 : 7) lengths.push_back(length);
  for (const Architecture& architecture : {turing, hopper, blackwell}) {
    const DeviceLimits& limits = architecture.limits;
    for (const Index length : lengths) {
      const Geometry geometry =
          geometry_of({length, 256, length}, Absorption::none, MapKind::field);
      for (const Pass pass : {Pass::density, Pass::branching_pencils}) {
        const Tiling tiling = choose_tiling(pass, geometry, limits);
        SCOPED_TRACE(testing::Message() << name_of(pass) << " of " << length);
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

}  // namespace
}  // namespace sonotile::gpu

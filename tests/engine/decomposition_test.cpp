#include "engine/decomposition.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engine/local_basis.hpp"
#include "engine/pencil_plan.hpp"
#include "engine/plane_groups.hpp"
#include "engine/step_model.hpp"
#include "models/acoustic/footprint.hpp"
#include "models/common/elements.hpp"

namespace sonotile::core {
namespace {

constexpr Index four_billion = Index{1} << 32;

Grid grid_of(Index x, Index y, Index z) {
  return {{{{.points = x}, {.points = y}, {.points = z}}}};
}

TEST(Decomposition, SlabsCoverThePlanesAndDifferByAtMostOne) {
  const Grid grid = grid_of(8, 6, 53);
  for (int slabs = 1; slabs <= 53; ++slabs) {
    Index next = 0;
    for (int slab = 0; slab < slabs; ++slab) {
      const Range planes = planes_of({slabs}, grid, slab);
      EXPECT_EQ(std::exchange(next, planes.end), planes.begin);
      EXPECT_THAT(planes.size() - 53 / slabs, testing::AnyOf(0, 1));
    }
    EXPECT_EQ(next, 53);
  }
}

/// By lender and borrower: the bins of one part that the first sends, less those the second awaits.
std::map<std::pair<int, int>, Index> balances(const std::vector<PencilPlan>& plans, Index part) {
  std::map<std::pair<int, int>, Index> balance;
  for (int slab = 0; slab < std::ssize(plans); ++slab) {
    const PencilPlan::Part& own = plans[slab].parts.at(part);
    for (const auto& [peer, columns] : own.outgoing) {
      EXPECT_EQ(columns, plans[peer].parts.at(part).columns);
      balance[{slab, peer}] += plans[slab].own_planes.size() * columns.size();
    }
    for (const auto [peer, planes] : plans[slab].incoming) {
      balance[{peer, slab}] -= planes * own.columns.size();
    }
  }
  return balance;
}

TEST(Decomposition, EveryLoanMeetsADebtOfItsSize) {
  const Grid grid = grid_of(200, 150, 101);
  for (const Decomposition split : {Decomposition{2}, {7}, {101}}) {
    std::vector<PencilPlan> plans;
    plans.reserve(split.slabs);
    for (int slab = 0; slab < split.slabs; ++slab) {
      plans.push_back(plan_pencils(split, grid, Index{150} * 104, slab));
    }
    for (Index part = 0; part < std::ssize(plans.front().parts); ++part) {
      EXPECT_THAT(balances(plans, part), testing::Each(testing::Pair(testing::_, 0)));
    }
  }
}

TEST(Decomposition, ALocalLineFactorsWellAndKeepsTheSlabUntapered) {
  const std::vector<float> taper = local_taper(43, 8, 8);
  ASSERT_EQ(taper.size(), 60);
  EXPECT_EQ(std::count(taper.begin() + 8, taper.begin() + 51, 1.0F), 43);
  EXPECT_EQ(taper[7], taper[51]);
  EXPECT_EQ(taper[59], 0);
}

TEST(Decomposition, BlocksCoverEachRowOnce) {
  const Grid grid = grid_of(4, 23, 17);
  for (const Decomposition& shape : possible_shapes(grid, 12, 2)) {
    std::vector<int> owners(grid.rows());
    for (int slab = 0; slab < shape.slabs; ++slab) {
      const RowRuns rows = runs_of(grid, block_of(shape, grid, slab));
      for (Index row = 0; row < grid.rows(); ++row) {
        const std::optional<Index> own = rows.own(row);
        owners[row] += own && rows.in_grid(*own) == row ? 1 : 0;
      }
    }
    EXPECT_THAT(owners, testing::Each(1)) << shape.y_parts;
  }
  EXPECT_EQ(possible_shapes(grid, 12, 2).size(), 4);
}

TEST(PlaneGroups, TheEdgesComeFirstAndEachPlaneOnce) {
  for (Index planes = 4; planes < 40; ++planes) {
    const std::vector<PlaneGroup> groups = edges_first({{7, 7 + planes}, {0, 5}}, 3, 4);
    std::vector<int> turns(planes);
    for (int group = 0; group < 4; ++group) {
      for (const Range range : groups[group]) {
        EXPECT_TRUE(range.size() == 0 || range.begin % 2 == 0);
        for (Index plane = range.begin; plane < range.end; ++plane) {
          ++turns[plane];
          EXPECT_TRUE(group == 0 || (plane >= 3 && plane < planes - 3));
        }
      }
    }
    EXPECT_THAT(turns, testing::Each(1));
  }
}

const StepLoad power_law{{1, 2}, {3, 3}, {2, 2}};

TEST(StepModel, ExactSlabsOnPcieAreSlowerThanOneGpuAndTheAdviceSaysSo) {
  const Grid grid = grid_of(1024, 1024, 1024);
  const int groups = group_count(grid, {8});
  EXPECT_FALSE(advice_on_split(grid, {8}, groups, power_law, {}));
  const std::string advice =
      advice_on_split(grid, {8}, groups, power_law, {.near = 25e9}).value_or("");
  EXPECT_THAT(advice, testing::HasSubstr("25 GB/s"));
  EXPECT_THAT(advice, testing::HasSubstr("local"));
  EXPECT_THAT(advice_on_split(grid, {8}, groups, power_law, {.near = 1e8}).value_or("local"),
              testing::Not(testing::HasSubstr("local")));
}

TEST(StepModel, ManyGpusTakeBlocksAndFewTakeSlabs) {
  const Grid grid = grid_of(1024, 1024, 1024);
  EXPECT_EQ(fastest_shape(grid, 2, 8, 8).y_parts, 1);
  EXPECT_GT(fastest_shape(grid, 64, 8, 8).y_parts, 1);
  EXPECT_EQ(fastest_shape(grid_of(1024, 1024, 1), 64, 8, 8).y_parts, 1);
}

TEST(Decomposition, TheBellRisesToOne) {
  for (const int overlap : {1, 4, 16, 1000}) {
    const std::vector<float> rise = bell(overlap);
    EXPECT_EQ(std::ssize(rise), overlap);
    EXPECT_TRUE(std::ranges::is_sorted(rise));
    EXPECT_GE(rise.front(), 0);
    EXPECT_NEAR(rise.back(), 0.99, 0.01001);
  }
}

TEST(LargeGrid, PointsBeyondFourBillionFindTheirSlab) {
  const Grid grid = grid_of(4096, 4096, 4096);
  const Range planes = planes_of({4}, grid, 3);
  const Range rows{planes.begin * 4096, planes.end * 4096};
  const Index first = 12 * four_billion;
  const LocalPoints local =
      local_points(grid, {first + four_billion + 5, 5, first, first - 1}, rows);
  EXPECT_THAT(local.positions, testing::ElementsAre(0, four_billion + 5));
  EXPECT_THAT(local.numbers, testing::ElementsAre(2, 0));

  const SensorMask corner{.cuboids = {{{{{4095, 4096}, {4095, 4096}, {4095, 4096}}}}}};
  EXPECT_THAT(local_sensors(grid, corner, rows).positions,
              testing::ElementsAre(4 * four_billion - 1));
}

TEST(LargeGrid, BuffersBeyondFourBillionAreCounted) {
  const Index columns = Index{1} << 26;
  const PencilPlan plan = plan_pencils({2}, grid_of(16382, 8192, 8192), columns, 1);
  EXPECT_EQ(plan.buffer_bins() * std::ssize(plan.parts), 32 * four_billion);
  EXPECT_EQ(plan.outgoing_bins(), plan.buffer_bins());
}

TEST(LargeGrid, TheFootprintDividesBetweenSlabs) {
  Problem problem;
  problem.grid = grid_of(4096, 4096, 4096);
  problem.medium.uniform.fill(1.0F);
  const auto footprint = [&](int slabs) {
    return acoustic::footprint_of(problem, {}, {slabs},
                                  {.bin_alignment = 4, .row_end_alignment = 1});
  };
  // Three spectra, three velocities and the density.
  const double fields = 7.0 * sizeof(float) * 16 * four_billion;
  EXPECT_NEAR(static_cast<double>(footprint(1).least) / fields, 1, 0.01);
  EXPECT_EQ(footprint(8).least * 8, footprint(1).least);
  EXPECT_LT(footprint(8).most, footprint(1).least / 6);
}

}  // namespace
}  // namespace sonotile::core

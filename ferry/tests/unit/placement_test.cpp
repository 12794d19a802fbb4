#include "ferry/placement.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "core/topology.hpp"
#include "support/support.hpp"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

RankView view(int node, const std::vector<int>& gpus) {
  RankView result{"n" + std::to_string(node), node, {}};
  for (const int gpu : gpus) result.gpus.push_back({"GPU-" + std::to_string(gpu)});
  return result;
}

std::vector<int> chosen(const Placement& placement) {
  std::vector<int> ordinals;
  ordinals.reserve(placement.ranks.size());
  for (const RankPlace& rank : placement.ranks) ordinals.push_back(rank.gpu.value_or(-1));
  return ordinals;
}

Placement on_nodes(const std::vector<int>& nodes) {
  std::vector<RankView> views(nodes.size());
  std::ranges::transform(nodes, views.begin(), [](int node) { return view(node, {0, 1, 2}); });
  return assign_gpus(views);
}

TEST(Placement, BlockRoundRobinAndUnevenLayoutsFillEachNode) {
  EXPECT_THAT(chosen(on_nodes({0, 0, 0, 1, 1, 1})), ElementsAre(0, 1, 2, 0, 1, 2));
  EXPECT_THAT(chosen(on_nodes({0, 1, 0, 1, 0, 1})), ElementsAre(0, 0, 1, 1, 2, 2));
  EXPECT_THAT(on_nodes({0, 1, 0, 1, 0, 1}).warnings, IsEmpty());
  const Placement uneven = on_nodes({0, 0, 0, 1, 1});
  EXPECT_THAT(chosen(uneven), ElementsAre(0, 1, 2, 0, 1));
  EXPECT_THAT(uneven.warnings, ElementsAre("n1: GPU-2 is idle"));
  EXPECT_EQ(uneven.nodes, 2);
}

TEST(Placement, MoreRanksThanGpusShareWithAWarning) {
  const Placement placement = on_nodes({0, 0, 0, 0});
  EXPECT_THAT(chosen(placement), ElementsAre(0, 1, 2, 0));
  EXPECT_THAT(placement.warnings, ElementsAre("n0: ranks 0, 3 share GPU-0"));
}

TEST(Placement, GpusAreToldApartByUuidAndNotByOrdinal) {
  const Placement one_each = assign_gpus({view(0, {5}), view(0, {3})});
  EXPECT_THAT(chosen(one_each), ElementsAre(0, 0));
  EXPECT_THAT(one_each.warnings, IsEmpty());
  EXPECT_THAT(chosen(assign_gpus({view(0, {0, 1}), view(0, {1, 0})})), ElementsAre(0, 0));
}

TEST(Placement, AnEarlierRankMakesRoomForOneWithNoChoice) {
  EXPECT_THAT(chosen(assign_gpus({view(0, {0, 1}), view(0, {0})})), ElementsAre(1, 0));
}

TEST(Placement, ANearGpuWinsATie) {
  std::vector views{view(0, {0, 1}), view(0, {0, 1})};
  views[0].gpus[0].near = false;
  views[1].gpus[1].near = false;
  EXPECT_THAT(chosen(assign_gpus(views)), ElementsAre(1, 0));
}

/// The least sum of squared loads, by trying every assignment.
int best_cost(const std::vector<RankView>& views, std::size_t next,
              std::map<std::string, int>& loads) {
  if (next == views.size()) return 0;
  if (views[next].gpus.empty()) return best_cost(views, next + 1, loads);
  int best = INT32_MAX;
  for (const VisibleGpu& gpu : views[next].gpus) {
    int& load = loads[views[next].host + gpu.uuid];
    const int added = 2 * load++ + 1;
    best = std::min(best, added + best_cost(views, next + 1, loads));
    --load;
  }
  return best;
}

TEST(Placement, GeneratedLayoutsAreAsEvenAsAnExhaustiveSearchFinds) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<RankView> views(1 + random() % 7);
    for (RankView& rank : views) {
      std::vector gpus{0, 1, 2, 3};
      std::ranges::shuffle(gpus, random);
      gpus.resize(random() % 4);
      rank = view(static_cast<int>(random() % (1 + trial % 3)), gpus);
      for (VisibleGpu& gpu : rank.gpus) gpu.near = random() % 2 == 0;
    }
    std::map<std::string, int> loads;
    std::map<int, int> residents;
    const int best = best_cost(views, 0, loads);
    int cost = 0;
    int sharers = 0;
    for (const RankPlace& rank : assign_gpus(views).ranks) {
      ASSERT_EQ(rank.local_rank, residents[rank.view.node]++);
      ASSERT_EQ(rank.gpu.has_value(), !rank.view.gpus.empty());
      if (rank.gpu) cost += 2 * loads[rank.view.host + rank.view.gpus.at(*rank.gpu).uuid]++ + 1;
      sharers += rank.sharers;
    }
    ASSERT_EQ(cost, best) << "trial " << trial;
    ASSERT_EQ(sharers, best) << "trial " << trial;
  }
}

TEST(Binding, StaysInsideTheGivenMask) {
  std::thread([] {
    const int last = allowed_cpus().back();
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(last, &mask);
    ASSERT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    DeviceInfo device;
    for (const int node : {-1, 0, 999}) {
      device.numa_node = node;
      EXPECT_THAT(bind_near(device), ElementsAre(last));
    }
  }).join();
}

TEST(Topology, FindsTheNumaNodeAndTheAdapterOnTheSameSwitch) {
  namespace fs = std::filesystem;
  const fs::path root = fs::path(testing::TempDir()) / ("sysfs-" + std::to_string(getpid()));
  const auto add = [&](const std::string& device, const std::string& link, int node) {
    fs::create_directories(root / "devices" / device);
    std::ofstream(root / "devices" / device / "numa_node") << node << '\n';
    fs::create_directories((root / link).parent_path());
    fs::create_directory_symlink(root / "devices" / device, root / link);
  };
  add("pci1/switch/gpu", "bus/pci/devices/0000:81:00.0", 1);
  add("pci2/gpu", "bus/pci/devices/0000:c1:00.0", 1);
  add("pci1/switch/eth", "class/net/eth0/device", 1);
  const Topology topology(root);
  EXPECT_EQ(topology.nearest_adapter("0000:81:00.0"), "eth0");
  add("pci0/nic", "class/infiniband/mlx5_0/device", 0);
  add("pci1/nic", "class/infiniband/mlx5_1/device", 1);
  add("pci1/switch/nic", "class/infiniband/mlx5_2/device", 1);
  fs::create_directories(root / "devices/system/node/node1");
  std::ofstream(root / "devices/system/node/node1/cpulist") << "4-6,12\n";

  EXPECT_EQ(topology.nearest_adapter("0000:81:00.0"), "mlx5_2");
  EXPECT_EQ(topology.nearest_adapter("0000:c1:00.0"), "mlx5_1");
  EXPECT_THAT(topology.cpus_of(topology.numa_node("0000:81:00.0")), ElementsAre(4, 5, 6, 12));
  EXPECT_EQ(topology.numa_node("0000:ff:00.0"), -1);
  fs::remove_all(root);
}

}  // namespace
}  // namespace ferry::test

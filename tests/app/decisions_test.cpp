#include <gmock/gmock.h>

#include "app/ranks.hpp"
#include "base/error.hpp"
#include "hardware/capacity.hpp"
#include "hardware/gpu_choice.hpp"
#include "support/temporary_folder.hpp"

namespace sonotile::core {
namespace {

using ::testing::ElementsAre;

constexpr Index gib = Index{1} << 30;

/// 100 to 150 GiB that divide, and 1 GiB that each slab needs.
Footprint example(int slabs) { return {gib + 100 * gib / slabs, gib + 150 * gib / slabs}; }

auto refuses_with(const std::string& words) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(words));
}

TEST(Capacity, EnoughGpusHoldTheUpperBound) {
  EXPECT_EQ(gpus_needed(example, 151 * gib, 64), 1);
  EXPECT_EQ(gpus_needed(example, 76 * gib, 64), 2);
  EXPECT_EQ(gpus_needed(example, 76 * gib - 1, 64), 3);
  EXPECT_EQ(gpus_needed(example, 2 * gib, 64), 0);
  EXPECT_EQ(gpus_needed(example, 0, 64), 0);
}

TEST(Capacity, ARunThatMayFitIsTried) {
  EXPECT_NO_THROW(check_gpu_capacity(example, 1, 1, 101 * gib, 64, "GPU 0"));
}

TEST(Capacity, ARefusalSaysWhatIsNeededWhatThereIsAndWhatWouldDo) {
  EXPECT_THAT(
      [] { check_gpu_capacity(example, 1, 1, 40 * gib, 64, "GPU 0"); },
      refuses_with("101 GiB to 151 GiB of memory on GPU 0, which has 40 GiB to give; 4 such"));
  EXPECT_THAT([] { check_gpu_capacity(example, 100, 100, 160 * gib, 100, "GPU 0"); },
              refuses_with("fewer " + setting("slabs")));
  EXPECT_THAT([] { check_host_capacity(example(4).times(4), 100 * gib); },
              refuses_with("104 GiB to 154 GiB of memory on this host, which has 100 GiB"));
}

TEST(Capacity, TheHostGivesTheLeastOfItsFreeMemoryAndEveryEnclosingLimit) {
  const testing::TemporaryFolder root;
  root.write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 500 kB\n");
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(available_host_memory(root.path()), 500 * 1024);
  root.write("sys/fs/cgroup/job/memory.max", "4096\n");
  EXPECT_EQ(available_host_memory(root.path()), 4096);
}

TEST(Capacity, WhatAGroupAlreadyUsesIsNotThereToGive) {
  const testing::TemporaryFolder root;
  root.write("proc/self/cgroup", "0::/job\n");
  root.write("sys/fs/cgroup/job/memory.max", "4096\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 96\nfile 4000\n");
  EXPECT_EQ(available_host_memory(root.path()), 4000);
}

TEST(Capacity, SlurmsLimitHoldsInVersionOneOfControlGroups) {
  const testing::TemporaryFolder root;
  root.write("proc/meminfo", "MemAvailable: 500 kB\n");
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/\n");
  const std::string slurm = "sys/fs/cgroup/memory/slurm/";
  root.write("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
  root.write(slurm + "job_7/step_0/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(available_host_memory(root.path()), 500 * 1024);
  root.write(slurm + "job_7/memory.limit_in_bytes", "8192\n");
  root.write(slurm + "job_7/memory.stat", "rss 0\ntotal_cache 8000\ntotal_rss 192\n");
  EXPECT_EQ(available_host_memory(root.path()), 8000);
}

/// The GPUs that one process takes for the example, of some that have so many GiB of room.
std::vector<int> chosen_of(std::vector<Index> rooms, std::optional<int> slabs = {}) {
  for (Index& room : rooms) room *= gib;
  return choose_gpus({example, 64, slabs}, rooms);
}

TEST(GpuChoice, OneProcessTakesTheFewestGpusThatHaveRoom) {
  EXPECT_THAT(chosen_of({151, 200}), ElementsAre(0));
  EXPECT_THAT(chosen_of({0, 151}), ElementsAre(1));
  EXPECT_THAT(chosen_of({80, 80, 151}), ElementsAre(2));
  EXPECT_THAT(chosen_of({80, 1, 80, 90}), ElementsAre(0, 2));
  EXPECT_THAT(chosen_of({80, 80, 80}, 3), ElementsAre(0, 1, 2));
}

TEST(GpuChoice, IfNoneAreSureToHoldTheRunItTakesThoseThatComeNearest) {
  EXPECT_THAT(chosen_of({1, 120}), ElementsAre(1));
  EXPECT_THAT(chosen_of({60, 110, 1}), ElementsAre(0, 1));
  EXPECT_THAT(chosen_of({0, 0}), ElementsAre(0));
}

/// The GPUs, named by letters, on which ranks that need 10 bytes each end up. "-" is for none.
std::string placed(const std::vector<std::string>& seen, const RoomByGpu& rooms) {
  std::vector<ferry::RankView> views(seen.size());
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    for (const char gpu : seen[rank]) views[rank].gpus.push_back({{gpu}});
  }
  std::string gpus;
  for (const auto& rank : ferry::assign_gpus(without_full_gpus(views, rooms, 10)).ranks) {
    gpus += rank.gpu ? rank.view.gpus[*rank.gpu].uuid : "-";
  }
  return gpus;
}

TEST(GpuChoice, RanksAvoidGpusThatAreUnusableOrFull) {
  EXPECT_EQ(placed({"abc", "abc"}, {{"b", 10}, {"c", 10}}), "bc");
  EXPECT_EQ(placed({"abc", "abc"}, {{"a", 9}, {"b", 10}, {"c", 99}}), "bc");
  EXPECT_EQ(placed({"a", "b"}, {{"b", 10}}), "-b");
  EXPECT_EQ(placed({"a", "bc"}, {{"a", 10}, {"b", 1}, {"c", 10}}), "ac");
}

TEST(GpuChoice, RanksShareAGpuOnlyIfThatGivesThemMoreRoom) {
  EXPECT_EQ(placed({"ab", "ab"}, {{"a", 1}, {"b", 20}}), "bb");
  EXPECT_EQ(placed({"ab", "ab"}, {{"a", 8}, {"b", 9}}), "ab");
}

TEST(Capacity, SizesNeedNoExponent) {
  EXPECT_EQ(describe_bytes(1.5 * gib), "1.5 GiB");
  EXPECT_EQ(describe_bytes(1000.0 * gib - 1), "0.977 TiB");
}

TEST(Launch, IsOneRunOnlyIfAllFilesAreTheSame) {
  EXPECT_EQ(classify_launch({{"a", "x"}, {"a", "x"}}), Launch::one_run);
  EXPECT_EQ(classify_launch({{"a", "x"}, {"a", "y"}, {"b", "z"}}), Launch::independent_runs);
}

TEST(Launch, TwoRunsMayNotShareAnOutput) {
  EXPECT_THAT([] { std::ignore = classify_launch({{"a", "x"}, {"b", "x"}}); }, refuses_with("'x'"));
  EXPECT_THAT([] { std::ignore = classify_launch({{"a", "x"}, {"a", "x"}, {"a", "y"}}); },
              refuses_with("'x'"));
}

}  // namespace
}  // namespace sonotile::core

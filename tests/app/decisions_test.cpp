#include <gmock/gmock.h>

#include "app/capacity.hpp"
#include "app/ranks.hpp"
#include "model/error.hpp"
#include "support/temporary_folder.hpp"

namespace sonotile {
namespace {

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
              refuses_with("fewer --slabs"));
  EXPECT_THAT([] { check_host_capacity(example(4), 4, 100 * gib); },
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
}  // namespace sonotile

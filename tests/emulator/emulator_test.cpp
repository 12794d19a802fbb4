// The emulator stands in for a GPU, so it must run correct kernels and expose faulty ones.

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/error.hpp"
#include "embedded/test_kernels.hpp"
#include "gpu/jit/compiler.hpp"
#include "support/temporary_folder.hpp"

namespace sonotile::core::emulator {
namespace {

using ::testing::Each;
using Size = std::array<unsigned, 3>;

constexpr jit::Target hopper{90, 13000};

jit::Program test_program() {
  return {"test.cu", "#include \"test_kernels.cu\"", test_kernels(), {"-default-device"}};
}

class Emulator : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto file = folder_.write("module.so", compiler.compile(test_program()).image);
    module_ = dlopen(file.c_str(), RTLD_NOW);
    ASSERT_NE(module_, nullptr) << dlerror();
  }

  void launch(const std::string& name, Size grid, Size block, unsigned shared_bytes,
              std::vector<void*> parameters) const {
    using Launcher = void(const unsigned*, const unsigned*, unsigned, void**);
    auto* launcher = reinterpret_cast<Launcher*>(dlsym(module_, (name + "_launch").c_str()));
    ASSERT_NE(launcher, nullptr) << dlerror();
    launcher(grid.data(), block.data(), shared_bytes, parameters.data());
  }

  /// Gives the kernel a float for each thread, and as much shared memory for each block.
  std::vector<float> run(const std::string& name, Size grid, Size block, int fault = 0) const {
    const unsigned threads = block[0] * block[1] * block[2];
    std::vector<float> data(std::size_t{threads} * grid[0] * grid[1] * grid[2]);
    float* pointer = data.data();
    launch(name, grid, block, 4 * threads, {&pointer, &fault});
    return data;
  }

  const jit::Compiler compiler{hopper, {.nvrtc_folders = {EMULATOR_FOLDER}}};

 private:
  testing::TemporaryFolder folder_;
  void* module_ = nullptr;
};

constexpr Size one{1, 1, 1};

TEST(EmulatorKernels, AreValidForTheRealNvrtc) {
  const jit::Compiler real(hopper, {.nvrtc_folders = jit::Settings::defaults().nvrtc_folders});
  EXPECT_FALSE(real.compile(test_program()).image.empty());
}

TEST_F(Emulator, RunsEveryThreadOfTheGridOnce) {
  std::vector<float> expected(std::size_t{24} * 105);
  std::iota(expected.begin(), expected.end(), 0.0F);
  EXPECT_EQ(run("number_threads", {4, 3, 2}, {7, 5, 3}), expected);
}

TEST_F(Emulator, ABlockBarrierOrdersSharedMemoryAndNothingWeakerDoes) {
  std::vector<float> reversed(1024);
  std::iota(reversed.rbegin(), reversed.rend(), 0.0F);
  EXPECT_EQ(run("reverse_block", one, {1024, 1, 1}), reversed);
  EXPECT_NE(run("reverse_block", one, {1024, 1, 1}, 1), reversed);
  EXPECT_NE(run("reverse_block", one, {1024, 1, 1}, 2), reversed);
}

TEST_F(Emulator, LanesOfAWarpNeedAWarpBarrier) {
  std::vector<float> swapped(50);
  for (unsigned thread = 0; thread < swapped.size(); ++thread) swapped[thread] = thread ^ 1;
  EXPECT_EQ(run("swap_neighbours", one, {50, 1, 1}), swapped);
  EXPECT_NE(run("swap_neighbours", one, {50, 1, 1}, 1), swapped);
}

TEST_F(Emulator, AVoteGathersTheLiveThreadsAnswers) {
  std::vector<float> expected(40, 10);
  expected.resize(64);
  EXPECT_EQ(run("vote", one, {64, 1, 1}), expected);
}

TEST_F(Emulator, EachBlocksSharedMemoryStartsAsNan) {
  EXPECT_THAT(run("exchange_with_shared", {3, 1, 1}, one), Each(::testing::IsNan()));
}

TEST_F(Emulator, IntrinsicsGiveTheirValues) {
  float data[2] = {0.25F, 0};
  unsigned count = 0;
  long long least = 100;
  void* arguments[] = {data, &count, &least};
  launch("use_intrinsics", one, {8, 1, 1}, 0, {&arguments[0], &arguments[1], &arguments[2]});
  EXPECT_NEAR(data[1], std::tan(0.75) + 4.5, 1e-5);
  EXPECT_EQ(count, 8U);
  EXPECT_EQ(least, -2);
}

TEST_F(Emulator, AFaultyProgramIsReportedWithItsNameAndLine) {
  EXPECT_THAT([&] { compiler.compile({"faulty.cu", "\nint x = undeclared;"}); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("faulty.cu:2")));
}

using EmulatorDeathTest = Emulator;

TEST_F(EmulatorDeathTest, OverrunningSharedMemoryIsFatal) {
  EXPECT_DEATH(run("exchange_with_shared", one, one, 1), "past the end of shared memory");
  EXPECT_DEATH(run("exchange_with_shared", one, {4, 1, 1}, 4), "");
}

TEST_F(EmulatorDeathTest, ABarrierThatSomeThreadsMissIsFatal) {
  EXPECT_DEATH(run("diverge", one, {64, 1, 1}), "kernel diverge.*different barriers");
  EXPECT_DEATH(run("diverge", one, {64, 1, 1}, 1), "not all lanes reach");
}

TEST_F(Emulator, TheBlocksOfAClusterShareTheirMemoryWhileAllOfThemLast) {
  const std::vector<float> turned{1, 2, 0, 4, 5, 3};
  EXPECT_EQ(run("read_next_block", {6, 1, 1}, one), turned);
  EXPECT_NE(run("read_next_block", {6, 1, 1}, one, 1), turned);
  EXPECT_NE(run("read_next_block", {6, 1, 1}, one, 2), turned);
}

TEST_F(EmulatorDeathTest, AMisalignedAccessIsFatal) {
  EXPECT_THAT(run("store_pair", one, {4, 1, 1}, 2), ::testing::ElementsAre(0, 0, 1, 2));
  EXPECT_DEATH(run("store_pair", one, {4, 1, 1}, 1), "");
}

}  // namespace
}  // namespace sonotile::core::emulator

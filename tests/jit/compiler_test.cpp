#include "gpu/jit/compiler.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <functional>
#include <future>
#include <set>

#include "base/error.hpp"
#include "embedded/test_kernels.hpp"
#include "gpu/jit/locations.hpp"
#include "support/temporary_folder.hpp"

namespace sonotile::core::jit {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

constexpr Target hopper{90, 13000};

Program scaling(int factor = 2) {
  return {.name = "scaling.cu",
          .source = R"(#include "kernels/scale.cuh"
                       extern "C" __global__ void scaling(float* x) { *x = scale(*x); })",
          .headers = test_kernels(),
          .options = {"-DFACTOR=" + std::to_string(factor)}};
}

class CompilerTest : public ::testing::Test {
 protected:
  testing::TemporaryFolder folder;
  Settings settings{Settings::defaults().nvrtc_folders, folder.path() / "cache"};
};

TEST(EmbeddedSources, HoldTheFilesTextUnchanged) {
  const std::vector<SourceFile> headers = test_kernels();
  ASSERT_EQ(headers.size(), 1U);
  EXPECT_EQ(headers[0].name, "kernels/scale.cuh");
  EXPECT_EQ(headers[0].text, testing::TemporaryFolder().read(SOURCE_FOLDER "/kernels/scale.cuh"));
}

TEST_F(CompilerTest, AnAnticipatedProgramIsCompiledUnaskedAndOnlyOnce) {
  Compiler(hopper, settings).anticipate(scaling(3));
  const Compiler compiler(hopper, settings);
  EXPECT_TRUE(compiler.compile(scaling(3)).from_cache);
  compiler.anticipate(scaling(4));
  EXPECT_FALSE(compiler.compile(scaling(4)).from_cache);
  EXPECT_FALSE(compiler.compile(scaling(4)).from_cache) << "it is still the first result";
}

TEST_F(CompilerTest, MakesACubinForAKnownDeviceAndPtxForANewerOne) {
  EXPECT_THAT(Compiler(hopper, settings).compile(scaling()).image, StartsWith("\177ELF"));
  EXPECT_THAT(Compiler({990, 99000}, settings).compile(scaling()).image,
              HasSubstr(".entry scaling"));
}

TEST_F(CompilerTest, ASecondRunGetsTheSameBinaryAndLogFromTheCache) {
  Program program = scaling();
  program.options.emplace_back("--ptxas-options=-v");
  const Binary first = Compiler(hopper, settings).compile(program);
  const Binary second = Compiler(hopper, settings).compile(program);
  EXPECT_FALSE(first.from_cache);
  EXPECT_TRUE(second.from_cache);
  EXPECT_EQ(second.image, first.image);
  EXPECT_EQ(second.log, first.log);
  EXPECT_THAT(second.log, HasSubstr("registers"));
}

TEST_F(CompilerTest, NvrtcRunsBesideTheHostDriver) {
  // From release 12.9 NVRTC opens the driver for its own cache. A child keeps it out of this
  // process.
  const auto compile = [&] {
    if (dlopen(EMULATOR_FOLDER "/libcuda.so.1", RTLD_NOW) == nullptr) _exit(2);
    Compiler(hopper, settings).compile(scaling());
    _exit(0);
  };
  EXPECT_EXIT(compile(), ::testing::ExitedWithCode(0), "");
}

TEST_F(CompilerTest, NvrtcKeepsNoCacheOfItsOwn) {
  const Program probe{.name = "probe.cu", .source = "#ifdef EMULATOR_NO_CACHE\n#error off\n#endif"};
  EXPECT_THAT([&] { Compiler(hopper, {{EMULATOR_FOLDER}, settings.cache_folder}).compile(probe); },
              ThrowsMessage<Error>(HasSubstr("#error off")));
}

TEST_F(CompilerTest, AHitDoesNotLoadNvrtc) {
  // A child fills the cache, so that this process has no cause to load NVRTC at all.
  const auto is_loaded = [&] {
    return std::ranges::any_of(find_nvrtc(settings.nvrtc_folders), [](const fs::path& library) {
      return dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
    });
  };
  if (is_loaded()) GTEST_SKIP() << "an earlier test loaded NVRTC; CTest runs each on its own";
  const auto fill = [&] {
    const Compiler compiler(hopper, settings);
    compiler.compile(scaling());
    _exit(is_loaded() ? 0 : 1);
  };
  ASSERT_EXIT(fill(), ::testing::ExitedWithCode(0), "");
  const Compiler compiler(hopper, settings);
  EXPECT_TRUE(compiler.compile(scaling()).from_cache);
  EXPECT_FALSE(is_loaded());
}

TEST_F(CompilerTest, AnyChangeToTheProgramOrTheTargetIsAMiss) {
  const Compiler compiler(hopper, settings);
  compiler.compile(scaling());
  const std::function<void(Program&)> changes[] = {
      [](Program& program) { program.name = "other.cu"; },
      [](Program& program) { program.source += '\n'; },
      [](Program& program) { program.headers[0].text += '\n'; },
      [](Program& program) { program.headers.push_back({"extra.cuh", ""}); },
      [](Program& program) { program.options[0] += '0'; }};
  for (const auto& change : changes) {
    Program program = scaling();
    change(program);
    EXPECT_FALSE(compiler.compile(program).from_cache);
  }
  EXPECT_FALSE(Compiler({80, 13000}, settings).compile(scaling()).from_cache);
  EXPECT_TRUE(compiler.compile(scaling()).from_cache);
}

TEST_F(CompilerTest, AnotherNvrtcDoesNotShareEntries) {
  Compiler(hopper, settings).compile(scaling());
  settings.nvrtc_folders.insert(settings.nvrtc_folders.begin(), EMULATOR_FOLDER);
  const Compiler emulated(hopper, settings);
  EXPECT_THAT(emulated.description(), HasSubstr("emulator"));
  EXPECT_FALSE(emulated.compile(scaling()).from_cache);
}

TEST_F(CompilerTest, CompilesOnSeveralThreadsAtOnce) {
  Compiler(hopper, settings).compile(scaling());
  const Compiler compiler(hopper, settings);  // Warm, so the threads race to load NVRTC.
  std::vector<std::future<Binary>> jobs;
  for (int factor = 3; factor < 7; ++factor)
    jobs.push_back(std::async(std::launch::async,
                              [&compiler, factor] { return compiler.compile(scaling(factor)); }));
  std::set<std::string> images;
  for (auto& job : jobs) images.insert(job.get().image);
  EXPECT_EQ(images.size(), 4U);
}

TEST_F(CompilerTest, AFaultyProgramIsReportedWithItsLogEveryTime) {
  const Compiler compiler(hopper, settings);
  const auto compile = [&] { compiler.compile({"faulty.cu", "int x = undeclared;"}); };
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_THAT(compile,
                ThrowsMessage<Error>(AllOf(HasSubstr("faulty.cu"), HasSubstr("undeclared"))));
}

TEST_F(CompilerTest, ABrokenLibraryIsPassedOverOrNamed) {
  const fs::path broken = folder.write("libnvrtc.so.13", "not a library");
  settings.nvrtc_folders.insert(settings.nvrtc_folders.begin(), folder.path());
  EXPECT_FALSE(Compiler(hopper, settings).compile(scaling()).image.empty());
  settings.nvrtc_folders.resize(1);
  EXPECT_THAT([&] { Compiler(hopper, settings); },
              ThrowsMessage<Error>(HasSubstr(broken.string())));
}

TEST_F(CompilerTest, WithoutASuitableNvrtcTheErrorSaysWhyAndWhatToInstall) {
  EXPECT_THAT([&] { Compiler({90, 11080}, settings); },
              ThrowsMessage<Error>(HasSubstr("too new for a driver of CUDA 11.8")));
  EXPECT_THAT([] { Compiler({70, 13000}, Settings{}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("found no libnvrtc"), HasSubstr("nvrtc-cu12"))));
}

}  // namespace
}  // namespace sonotile::core::jit

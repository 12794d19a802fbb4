#include <gmock/gmock.h>

#include "gpu/jit/locations.hpp"
#include "gpu/jit/suitability.hpp"
#include "support/temporary_folder.hpp"

namespace sonotile::core::jit {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Locations, FindsEveryKindOfInstallationInOrderOfPreference) {
  const testing::TemporaryFolder root;
  std::vector<fs::path> libraries;
  for (const char* name : {
           "loader/libnvrtc.so.13",
           "loader/libnvrtc.so.12",
           "app/bin/libnvrtc.so.12",
           "app/bin/lib/libnvrtc.so.13",
           "app/lib/libnvrtc.so.13",
           "cuda home/lib64/libnvrtc.so.13",
           "conda/lib/libnvrtc.so.12",
           "venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
           "configured/libnvrtc.so.12",
           "usr/local/cuda-13.0/lib64/libnvrtc.so.13",
           "usr/local/cuda-12.4/lib64/libnvrtc.so.12",
           "opt/cuda/lib64/libnvrtc.so.13",
           "sdk/lib64/libnvrtc.so.13",
           "home/.local/lib/python3.10/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
       })
    libraries.push_back(root.write(name, ""));
  root.write("loader/libnvrtc.so.11.2", "");
  root.write("etc/ld.so.conf.d/cuda.conf", "# A comment\n/configured\n");
  fs::create_directory_symlink("cuda-13.0", root.path() / "usr/local/cuda");

  const std::string top = root.path().string();
  const Surroundings surroundings{.variables = {{"LD_LIBRARY_PATH", ":" + top + "/loader:"},
                                                {"CUDA_HOME", top + "/cuda home"},
                                                {"CONDA_PREFIX", top + "/conda"},
                                                {"VIRTUAL_ENV", top + "/venv"},
                                                {"PATH", top + "/sdk/bin"},
                                                {"HOME", top + "/home"}},
                                  .binary_folder = top + "/app/bin",
                                  .root = top};
  EXPECT_EQ(find_nvrtc(nvrtc_folders(surroundings)), libraries);
}

TEST(Locations, AnEmptyEnvironmentStillFindsTheToolkitAndNeverSearchesTheWorkingFolder) {
  const testing::TemporaryFolder root;
  const fs::path library = root.write("usr/local/cuda/lib64/libnvrtc.so.12", "");
  const auto folders = nvrtc_folders({.variables = {{"LD_LIBRARY_PATH", ""}}, .root = root.path()});
  EXPECT_THAT(find_nvrtc(folders), ElementsAre(library));
  for (const fs::path& folder : folders) EXPECT_TRUE(folder.is_absolute()) << folder;
}

TEST(Locations, TheCacheFollowsXdgThenHomeAndIsOtherwiseOff) {
  EXPECT_EQ(default_cache_folder({{{"XDG_CACHE_HOME", "/x"}, {"HOME", "/h"}}}),
            "/x/sonotile/kernels");
  EXPECT_EQ(default_cache_folder({{{"XDG_CACHE_HOME", "x"}, {"HOME", "/h"}}}),
            "/h/.cache/sonotile/kernels");
  EXPECT_EQ(default_cache_folder({}), "");
}

const Release cuda_12_4{12, 4, {50, 70, 80, 90}};
const Release cuda_13_0{13, 0, {75, 80, 90, 100}};

std::string verdict(const Release& release, const Target& target) {
  const Suitability suitability = assess(release, target);
  return suitability.obstacle.empty() ? architecture_name(suitability.output)
                                      : suitability.obstacle;
}

TEST(Suitability, ACubinNeedsOnlyADriverOfTheSameMajorVersionOrLater) {
  EXPECT_EQ(verdict(cuda_12_4, {90, 12000}), "sm_90");
  EXPECT_EQ(verdict(cuda_12_4, {90, 13000}), "sm_90");
  EXPECT_THAT(verdict(cuda_13_0, {90, 12080}), HasSubstr("too new for a driver of CUDA 12.8"));
}

TEST(Suitability, AnUnknownDeviceGetsPtxIfTheDriverCanReadIt) {
  EXPECT_EQ(verdict(cuda_12_4, {120, 12080}), "compute_90");
  EXPECT_EQ(verdict(cuda_12_4, {86, 12040}), "compute_80");
  EXPECT_THAT(verdict(cuda_12_4, {86, 12020}), HasSubstr("too new"));
}

TEST(Suitability, ADroppedDeviceIsRefused) {
  EXPECT_THAT(verdict(cuda_13_0, {70, 13000}), HasSubstr("compute capability 7.0"));
}

}  // namespace
}  // namespace sonotile::core::jit

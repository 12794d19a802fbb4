#include "ferry/storage.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "storage/posix_file.hpp"
#include "support/site.hpp"

namespace ferry::test {
namespace {

class Files : public DeviceTest {
 protected:
  void TearDown() override { std::filesystem::remove(name); }

  [[nodiscard]] File open(StorageMode mode, Access access = Access::create) const {
    return {Storage(context(), {mode, {.threads = 3, .chunk_bytes = 8192}}), name, access};
  }

  /// Writes ranges that are aligned to nothing, one of them beyond 4 GiB, and reads them back both
  /// to the host and, in another order, to the device.
  void check_round_trip(File& file) const {
    const std::vector<FileRange> ranges{
        {3, 100001}, {0, 0}, {(1ULL << 32) + 4096, 65536}, {200000, 1}};
    const Bytes data = pattern(165538, 5);
    Site site(context());
    std::byte* device = site.allocate(data.size() + 1) + 1;
    site.store(device, data);
    file.write(*site.stream(), device, ranges);
    file.flush();
    EXPECT_EQ(file.size(), (1ULL << 32) + 4096 + 65536);

    Bytes host(data.size());
    std::size_t next = 0;
    for (const FileRange& range : ranges)
      file.read(&host[std::exchange(next, next + range.bytes)], range);
    EXPECT_TRUE(host == data);

    file.read(*site.stream(), device, std::vector{ranges[2], ranges[3], ranges[1], ranges[0]});
    std::ranges::rotate(host, host.begin() + 100001);
    EXPECT_TRUE(site.load(device, data.size()) == host);
  }

  // In the working directory, since /tmp is often a tmpfs without O_DIRECT.
  std::string name = "storage-test-" + std::to_string(getpid());
};

TEST_F(Files, StagingCarriesAnyOffsetAndLength) {
  File file = open(StorageMode::staged);
  check_round_trip(file);
  EXPECT_EQ(file.path(), StoragePath::staged);
}

TEST_F(Files, WhatIsNotInThePageCacheIsReadAtAnyAlignment) {
  const Bytes data = pattern((5 << 20) + 77, 9);
  File file(Storage(context(), {StorageMode::staged}), name, Access::create);
  file.write(data.data(), {0, data.size()});
  file.flush();
  Site site(context());
  std::byte* device = site.allocate(data.size());
  for (const std::size_t offset : {0, 4096, 2049}) {
    const PosixFile view(name, O_RDONLY);
    posix_fadvise(view.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
    if (view.cached(0, data.size())) GTEST_SKIP() << "this file system keeps its files in memory";
    file.read(*site.stream(), device, {offset, data.size() - offset});
    EXPECT_TRUE(site.load(device, data.size() - offset) == Bytes(&data[offset], &data.back() + 1));
  }
}

TEST_F(Files, AutoNeverSettlesForCompatibilityMode) {
  File file = open(StorageMode::automatic);
  check_round_trip(file);
  EXPECT_NE(file.path(), StoragePath::compat);
  EXPECT_EQ(file.reason().empty(), file.path() == StoragePath::direct);
}

TEST_F(Files, CufileWorksOrFallsBackAndLeavesNoLog) {
  File file = open(StorageMode::cufile);
  check_round_trip(file);
  EXPECT_FALSE(std::filesystem::exists("cufile.log"));
  std::cout << "path: " << to_string(file.path()) << " (" << file.reason() << ")\n";
  if (const char* expected = std::getenv("FERRY_TEST_STORAGE_PATH")) {
    EXPECT_EQ(to_string(file.path()), expected);
  }
}

TEST_F(Files, MistakesNameTheFile) {
  EXPECT_TRUE(fails(Failure::io, name + ": No such file", [&] { File(name, Access::read); }));
  File(name, Access::create).write("12345", {0, 5});
  File file = open(StorageMode::automatic, Access::read);
  Site site(context());
  std::byte* device = site.allocate(8);
  Bytes host(8);
  EXPECT_TRUE(fails(Failure::io, "up to byte 6: it has 5",
                    [&] { file.read(*site.stream(), device, {1, 5}); }));
  EXPECT_TRUE(
      fails(Failure::io, "up to byte 6: it has 5", [&] { file.read(host.data(), {1, 5}); }));
  EXPECT_TRUE(fails(Failure::io, "opened for reading",
                    [&] { file.write(*site.stream(), device, {0, 1}); }));
  EXPECT_TRUE(
      fails(Failure::invalid_argument, "no file has", [&] { file.read(host.data(), {~0ULL, 1}); }));
  EXPECT_EQ(File(name, Access::update).size(), 5);
  EXPECT_EQ(File(name, Access::create).size(), 0);
}

TEST_F(Files, AFullDiskIsAnError) {
  File full(Storage(context()), "/dev/full", Access::update);
  Site site(context());
  EXPECT_TRUE(fails(Failure::io, "No space left",
                    [&] { full.write(*site.stream(), site.allocate(8), {0, 8}); }));
}

/// Needs FERRY_CUFILE_LIBRARY to name the fake.
class FakeCufile : public Files {
 protected:
  static void behave(const char* way) { setenv("FERRY_FAKE_CUFILE", way, 1); }
};

TEST_F(FakeCufile, ADirectPathSatisfiesStrictMode) {
  behave("direct");
  File file = open(StorageMode::gds);
  check_round_trip(file);
  EXPECT_EQ(file.path(), StoragePath::direct);
}

TEST_F(FakeCufile, ASilentPosixPathIsReportedAndFailsStrictMode) {
  behave("posix");
  File file = open(StorageMode::cufile);
  check_round_trip(file);
  EXPECT_EQ(file.path(), StoragePath::compat);
  File strict = open(StorageMode::gds);
  EXPECT_TRUE(fails(Failure::unavailable, "compatibility mode", [&] { check_round_trip(strict); }));
  EXPECT_TRUE(fails(Failure::unavailable, "compatibility mode", [&] { check_round_trip(strict); }));
}

TEST_F(FakeCufile, ARefusalOrAFailureFallsBackToStaging) {
  for (const char* way : {"refuse", "break"}) {
    behave(way);
    File file = open(StorageMode::cufile);
    check_round_trip(file);
    EXPECT_EQ(file.path(), StoragePath::staged);
    EXPECT_THAT(file.reason(), testing::HasSubstr("cuFile error 50"));
  }
}

TEST_F(FakeCufile, AStrictRefusalKeepsTheOldContents) {
  behave("refuse");
  File(name, Access::create).write("12345", {0, 5});
  EXPECT_TRUE(fails(Failure::unavailable, "5027", [&] { std::ignore = open(StorageMode::gds); }));
  EXPECT_EQ(File(name, Access::read).size(), 5);
}

}  // namespace
}  // namespace ferry::test

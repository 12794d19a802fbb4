#include "ferry/storage.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "storage/cufile.hpp"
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

  /// Queues a write, a read of its ranges in another order, and a second write, with no wait
  /// between them. Each is right only if it follows the one before, and the stream's copy.
  void check_requests(File& file, FileOrder order) const {
    const Bytes data = pattern(165537, 6);
    Site site(context());
    std::byte* source = site.allocate(data.size());
    std::byte* target = site.allocate(data.size());
    const Stream& stream = *site.stream();
    site.store(source, data);
    file.start_write(stream, source, std::vector<FileRange>{{3, 100001}, {1 << 20, 65536}}, order);
    const FileRequest read = file.start_read(
        stream, target, std::vector<FileRange>{{1 << 20, 65536}, {3, 100001}}, order);
    const FileRequest last = file.start_write(stream, target, {2 << 20, data.size()}, order);
    if (order == FileOrder::background) read.wait();

    Bytes expected = data;
    std::ranges::rotate(expected, expected.begin() + 100001);
    EXPECT_TRUE(site.load(target, data.size()) == expected);
    EXPECT_TRUE(read.done());
    file.flush();
    EXPECT_TRUE(last.done());
    Bytes written(data.size());
    file.read(written.data(), {2 << 20, data.size()});
    EXPECT_TRUE(written == expected);
  }

  static constexpr std::array orders{FileOrder::background, FileOrder::in_stream};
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
  EXPECT_TRUE(fails(Failure::io, "opened for reading", [&] { file.write(host.data(), {0, 1}); }));
  EXPECT_TRUE(
      fails(Failure::invalid_argument, "no file has", [&] { file.read(host.data(), {~0ULL, 1}); }));
  EXPECT_EQ(File(name, Access::update).size(), 5);
  EXPECT_EQ(File(name, Access::create).size(), 0);
}

TEST_F(Files, RequestsFollowTheStreamAndEachOther) {
  for (const StorageMode mode : {StorageMode::staged, StorageMode::cufile}) {
    for (const FileOrder order : orders) {
      File file = open(mode);
      check_requests(file, order);
      std::cout << "path: " << to_string(file.path()) << " (" << file.reason() << ")\n";
    }
  }
}

TEST_F(Files, RequestsOfBothOrdersAndOfTwoStreamsKeepTheirTurn) {
  File file = open(StorageMode::staged);
  std::array<Site, 2> sites{Site(context()), Site(context())};
  constexpr std::size_t bytes = 70000;
  for (const int turn : {0, 1, 2, 3, 4}) {
    Site& site = sites.at(turn % 2);
    std::byte* device = site.allocate(bytes);
    site.store(device, pattern(bytes, turn));
    file.start_write(*site.stream(), device, {0, bytes},
                     turn == 2 ? FileOrder::background : FileOrder::in_stream);
  }
  sites[0].stream()->synchronize();
  std::byte* result = sites[1].allocate(bytes);
  file.read(*sites[1].stream(), result, {0, bytes});
  EXPECT_TRUE(sites[1].load(result, bytes) == pattern(bytes, 4));
}

TEST_F(Files, AFailedRequestIsReportedOnceByItsWaitOrElseByTheFlush) {
  Site site(context());
  std::byte* device = site.allocate(8);
  for (const FileOrder order : orders) {
    File file = open(StorageMode::staged);
    const FileRequest seen = file.start_read(*site.stream(), device, {0, 7}, order);
    file.start_read(*site.stream(), device, {0, 8}, order);
    EXPECT_TRUE(fails(Failure::io, "up to byte 7", [&] { seen.wait(); }));
    EXPECT_TRUE(fails(Failure::io, "up to byte 8", [&] { file.flush(); }));
    file.flush();
  }
}

TEST_F(Files, ClosingAFileFinishesItsRequests) {
  Site site(context());
  std::byte* device = site.allocate(5000);
  for (const FileOrder order : orders) {
    const FileRequest request =
        open(StorageMode::staged).start_write(*site.stream(), device, {0, 5000}, order);
    EXPECT_EQ(File(name, Access::read).size(), 5000);
    request.wait();
  }
}

TEST_F(Files, ARegisteredBufferCarriesTheSameDataOrSaysWhyItIsNotRegistered) {
  const Storage storage(context(), {StorageMode::cufile});
  const Bytes data = pattern(3 << 20, 7);
  Site site(context());
  std::byte* device = site.allocate(2 * data.size());
  // The second transfer starts inside the registered part, and ends beyond it.
  const StorageRegistration registration(storage, device, 4 << 20);
  EXPECT_EQ(registration.active(), registration.reason().empty());
  std::cout << "registered: " << registration.active() << " (" << registration.reason() << ")\n";
  File file(storage, name, Access::create);
  site.store(device, data);
  file.write(*site.stream(), device, {0, data.size()});
  file.read(*site.stream(), device + data.size(), {0, data.size()});
  EXPECT_TRUE(site.load(device + data.size(), data.size()) == data);
}

TEST(Cufile, WritesToGpfsAndWekaAreNotCalledDirectWithoutCounters) {
  for (const long type : {cufile::gpfs, cufile::weka}) {
    cufile::Evidence evidence{true, false, std::nullopt, true, type};
    EXPECT_EQ(cufile::judge(evidence), StoragePath::unknown);
    evidence.tally = cufile::Tally{1, 0};
    EXPECT_EQ(cufile::judge(evidence), StoragePath::direct);
    EXPECT_EQ(cufile::judge({true, false, std::nullopt, false, type}), StoragePath::direct);
  }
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

TEST_F(FakeCufile, OnlyWholeBlocksReachIt) {
  behave("aligned");
  File file = open(StorageMode::gds);
  check_round_trip(file);
  for (const FileOrder order : orders) check_requests(file, order);
  EXPECT_EQ(file.path(), StoragePath::direct);
}

TEST_F(FakeCufile, AFileOfSmallPiecesIsNotCalledDirect) {
  behave("direct");
  File file = open(StorageMode::gds);
  Site site(context());
  file.write(*site.stream(), site.allocate(5000), {100, 5000});
  EXPECT_EQ(file.path(), StoragePath::staged);
  EXPECT_THAT(file.reason(), testing::HasSubstr("parts of 4 KiB blocks"));
}

TEST_F(FakeCufile, ItRecognisesAnyPartOfARegisteredBufferWhileThatLasts) {
  behave("registered");
  const Storage storage(context(), {StorageMode::cufile});
  Site site(context());
  std::byte* device = site.allocate(1 << 16);
  const auto path_of_write = [&](std::size_t start, FileOrder order) {
    File file = open(StorageMode::cufile);
    file.start_write(*site.stream(), device + start, {0, 1 << 14}, order).wait();
    return file.path();
  };
  for (const FileOrder order : orders) {
    {
      const StorageRegistration registration(storage, device, 1 << 15);
      EXPECT_THAT(StorageRegistration(storage, device, 1).reason(), testing::HasSubstr("already"));
      EXPECT_EQ(path_of_write(8192, order), StoragePath::direct);
      EXPECT_EQ(path_of_write(24576, order), StoragePath::compat);
    }
    EXPECT_EQ(path_of_write(8192, order), StoragePath::compat);
  }
}

TEST_F(FakeCufile, AFailureInAStreamIsReported) {
  behave("break");
  File file = open(StorageMode::cufile);
  Site site(context());
  file.start_write(*site.stream(), site.allocate(4096), {0, 4096}, FileOrder::in_stream);
  EXPECT_TRUE(fails(Failure::io, "cuFile error 5030", [&] { file.flush(); }));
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

#include "gpu/jit/disk_cache.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>
#include <vector>

#include "support/temporary_folder.hpp"

namespace sonotile::core::jit {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public ::testing::Test {
 protected:
  std::vector<fs::path> files() const { return {fs::directory_iterator(folder.path()), {}}; }

  testing::TemporaryFolder folder;
  DiskCache cache{folder.path(), 2500};
};

TEST_F(DiskCacheTest, ReturnsWhatWasStoredUnderThatKeyOnly) {
  const std::string value("a\0b\n", 4);
  cache.store("one", value);
  EXPECT_EQ(cache.load("one"), value);
  EXPECT_EQ(cache.load("two"), std::nullopt);
}

TEST_F(DiskCacheTest, ADamagedEntryIsAMissAndCanBeReplaced) {
  cache.store("key", "value");
  const fs::path entry = files().at(0);
  const std::string intact = folder.read(entry);
  for (std::size_t position = 0; position < intact.size(); ++position) {
    std::string flipped = intact;
    flipped[position] ^= 1;
    for (const std::string& damaged : {flipped, intact.substr(0, position), intact + "x"}) {
      folder.write(entry, damaged);
      EXPECT_EQ(cache.load("key"), std::nullopt) << damaged;
    }
  }
  cache.store("key", "value");
  EXPECT_EQ(cache.load("key"), "value");
}

TEST_F(DiskCacheTest, AnEntryUnderAnotherEntrysNameIsAMiss) {
  cache.store("one", "1");
  cache.store("two", "2");
  const auto entries = files();
  fs::rename(entries.at(0), entries.at(1));
  EXPECT_EQ(cache.load("one"), std::nullopt);
  EXPECT_EQ(cache.load("two"), std::nullopt);
}

TEST_F(DiskCacheTest, WithoutAUsableFolderNothingIsKeptAndNothingFails) {
  for (const fs::path& unusable : {fs::path(), folder.write("file", "") / "below"}) {
    const DiskCache off(unusable, 1000);
    off.store("key", "value");
    EXPECT_EQ(off.load("key"), std::nullopt);
  }
}

TEST_F(DiskCacheTest, EvictsTheEntryUsedLongestAgoAndNoFileOfTheUsers) {
  const fs::path notes = folder.write("notes.kernel", std::string(5000, 'n'));
  const std::string value(1000, 'v');
  for (const char* key : {"first", "second"}) {
    cache.store(key, value);
    for (const fs::path& file : files())
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  ASSERT_TRUE(cache.load("first"));
  cache.store("third", value);
  EXPECT_TRUE(cache.load("first"));
  EXPECT_FALSE(cache.load("second"));
  EXPECT_TRUE(cache.load("third"));
  EXPECT_TRUE(fs::exists(notes));
}

TEST_F(DiskCacheTest, ConcurrentWritersNeverExposeAPartialEntry) {
  const DiskCache roomy(folder.path(), 1 << 20);
  const std::string value(100'000, 'v');
  roomy.store("key", value);
  {
    std::vector<std::jthread> writers(4);
    for (std::jthread& writer : writers)
      writer = std::jthread([&] {
        for (int round = 0; round < 50; ++round) {
          roomy.store("key", value);
          EXPECT_TRUE(roomy.load("key") == value);
        }
      });
  }
  EXPECT_EQ(files().size(), 1U);
}

}  // namespace
}  // namespace sonotile::core::jit

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sonotile::core::jit {

/// A folder of values that can be made again. Any number of threads and processes may share it.
/// It never fails: what is damaged or unreadable is a miss, and what cannot be written is dropped.
class DiskCache {
 public:
  /// An empty `folder` turns the cache off. Beyond `max_bytes`, the entries used longest ago go.
  DiskCache(std::filesystem::path folder, std::uintmax_t max_bytes);

  /// Keys may be of any length: entries are named by their hash.
  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view value) const;

 private:
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t max_bytes_;
};

}  // namespace sonotile::core::jit

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ferry/memory.hpp"
#include "ferry/pipeline.hpp"

namespace ferry::tool {

/// A buffer that can be filled with a known pattern and checked against it.
class Specimen {
 public:
  /// `context` may be empty for pageable memory.
  Specimen(const std::optional<Context>& context, MemoryKind kind, std::size_t bytes);

  [[nodiscard]] std::byte* data() const { return data_; }

  /// Patterns of different seeds differ throughout.
  void fill(std::size_t bytes, std::uint64_t seed);
  /// Throws, naming `path`, unless the buffer starts with that pattern.
  void verify(std::size_t bytes, std::uint64_t seed, const std::string& path);

 private:
  std::vector<std::byte> pageable_;
  PinnedBuffer pinned_;
  DeviceBuffer device_;
  std::optional<Pipeline> pipeline_;
  std::byte* data_ = nullptr;
};

/// A file name that is this process's alone; the file is removed with the object.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& directory);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Drops the file from the page cache. False if it stays there, as on tmpfs.
  [[nodiscard]] bool evict() const;

 private:
  std::string name_;
  int descriptor_;
};

}  // namespace ferry::tool

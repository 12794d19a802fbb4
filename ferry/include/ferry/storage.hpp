#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ferry/pipeline.hpp"

namespace ferry {

enum class StorageMode {
  automatic,  ///< cuFile where it can go direct, and otherwise `staged`.
  gds,        ///< cuFile, and an error unless the path is direct.
  cufile,     ///< cuFile even in its compatibility mode, and `staged` if it refuses the file.
  staged,     ///< ferry's own threads and pinned chunks.
};

/// How data went between a file and a device, from best to worst.
enum class StoragePath {
  direct,   ///< GPUDirect Storage: no copy in host memory.
  unknown,  ///< cuFile, which did not show how.
  compat,   ///< cuFile, through host memory.
  staged,
};

[[nodiscard]] std::string_view to_string(StorageMode mode);
[[nodiscard]] std::string_view to_string(StoragePath path);
/// "auto", "gds", "cufile" or "staged".
[[nodiscard]] StorageMode parse_storage_mode(std::string_view name);

struct StorageOptions {
  StorageMode mode = StorageMode::automatic;
  /// Threads that wait for a disk need no CPU, and more of them keep its queue full.
  PipelineOptions pipeline = {.threads = 16, .chunk_bytes = std::size_t{1} << 20};
};

/// One context's way to files. Copies share it, and its files take turns at its pinned chunks.
/// cuFile's settings belong to the process, so use one mode at a time.
class Storage {
 public:
  /// Throws `Failure::unavailable` if the mode is `gds` and cuFile cannot go direct.
  explicit Storage(const Context& context, StorageOptions options = {});

 private:
  friend class File;
  struct State;
  std::shared_ptr<State> state_;
};

enum class Access {
  read,
  update,  ///< Read and write, keeping the contents. Creates a missing file.
  create,  ///< As `update`, but empties the file first.
};

struct FileRange {
  std::uint64_t offset = 0;
  std::size_t bytes = 0;
};

/// A file that is read and written at any offset and length. Several ranks may write different
/// ranges of one file. Reading past its end is an error.
class File {
 public:
  /// For host memory only.
  File(const std::string& name, Access access);
  File(const Storage& storage, const std::string& name, Access access);
  File(File&&) noexcept;
  File& operator=(File&&) noexcept;
  ~File();

  /// Device memory, in which the ranges lie one after another. A call starts after the work that
  /// is in `after`, and returns when it is complete.
  void read(const Stream& after, void* device, std::span<const FileRange> ranges);
  void write(const Stream& after, const void* device, std::span<const FileRange> ranges);
  void read(const Stream& after, void* device, FileRange range) {
    read(after, device, {&range, 1});
  }
  void write(const Stream& after, const void* device, FileRange range) {
    write(after, device, {&range, 1});
  }

  /// Host memory.
  void read(void* host, FileRange range) const;
  void write(const void* host, FileRange range) const;

  [[nodiscard]] std::uint64_t size() const;
  /// Waits until what was written is on the disk.
  void flush() const;

  /// The worst path that device transfers have taken, or before the first, the one expected.
  [[nodiscard]] StoragePath path() const;
  /// Why the path is not direct.
  [[nodiscard]] const std::string& reason() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ferry

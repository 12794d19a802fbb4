#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "ferry/pipeline.hpp"
#include "ferry/span.hpp"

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
  /// 16 threads and chunks of 1 MiB. Threads that wait for a disk need no CPU, and keep it busy.
  PipelineOptions pipeline = {16, std::size_t{1} << 20};
};

/// One context's way to files. Copies share it, and its files take turns at its pinned chunks.
/// cuFile's settings belong to the process, so use one mode at a time.
class Storage {
 public:
  /// Throws `Failure::unavailable` if the mode is `gds` and cuFile cannot go direct.
  explicit Storage(const Context& context, StorageOptions options = {});

  /// For ferry's own use.
  struct State;

 private:
  friend class File;
  friend class StorageRegistration;
  std::shared_ptr<State> state_;
};

/// Pins device memory for cuFile, so that the disk reaches it without cuFile's own GPU buffers.
/// It serves every file. Registering is slow, so it suits buffers that are used many times. Drop
/// it after the last transfer has ended, and before the memory is freed.
class StorageRegistration {
 public:
  StorageRegistration() = default;
  /// Transfers work even if cuFile is not in use or refuses, so only mode `gds` throws for that.
  StorageRegistration(const Storage& storage, void* device, std::size_t bytes);

  [[nodiscard]] bool active() const { return registration_ != nullptr; }
  /// Why the registration is not active.
  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  std::shared_ptr<std::byte> registration_;
  std::string reason_;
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

/// What waits for a transfer that the caller does not wait for.
enum class FileOrder {
  background,  ///< Nothing does. A thread of ferry's runs it beside the stream's later work.
  in_stream,   ///< The stream's later work does.
};

/// A transfer that has been started. Copies share it, and dropping them does not cancel it.
class FileRequest {
 public:
  /// A request that is done.
  FileRequest() = default;

  [[nodiscard]] bool done() const;
  /// Returns when the transfer has ended, and throws if it failed.
  void wait() const;

  /// For ferry's own use.
  struct State;
  explicit FileRequest(std::shared_ptr<State> state) : state_(std::move(state)) {}

 private:
  std::shared_ptr<State> state_;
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
  /// Waits for all requests, but does not report their failures.
  ~File();

  /// Device memory, in which the ranges lie one after another. A call starts after the work that
  /// is in `after`, and returns when it is complete.
  void read(const Stream& after, void* device, Span<const FileRange> ranges);
  void write(const Stream& after, const void* device, Span<const FileRange> ranges);
  void read(const Stream& after, void* device, FileRange range) {
    read(after, device, {&range, 1});
  }
  void write(const Stream& after, const void* device, FileRange range) {
    write(after, device, {&range, 1});
  }

  /// As `read` and `write`, but these return at once. A file's transfers of device memory run in
  /// the order of the calls; where two differ in `order`, the second call waits for the first.
  /// Later work in the stream runs even if a read fails, so check the request or call `flush`.
  FileRequest start_read(const Stream& stream, void* device, Span<const FileRange> ranges,
                         FileOrder order = FileOrder::background);
  FileRequest start_write(const Stream& stream, const void* device, Span<const FileRange> ranges,
                          FileOrder order = FileOrder::background);
  FileRequest start_read(const Stream& stream, void* device, FileRange range,
                         FileOrder order = FileOrder::background) {
    return start_read(stream, device, {&range, 1}, order);
  }
  FileRequest start_write(const Stream& stream, const void* device, FileRange range,
                          FileOrder order = FileOrder::background) {
    return start_write(stream, device, {&range, 1}, order);
  }

  /// Host memory. These do not wait for requests.
  void read(void* host, FileRange range) const;
  void write(const void* host, FileRange range) const;

  [[nodiscard]] std::uint64_t size() const;
  /// Waits for all requests, and until what was written is on the disk. Throws the first failure
  /// of a request that nobody has waited for.
  void flush() const;

  /// The worst path that device transfers have taken, or before the first, the one expected. It
  /// waits for all requests. Parts of 4 KiB blocks are always staged, which counts only if they
  /// make up most of the data.
  [[nodiscard]] StoragePath path() const;
  /// Why the path is not direct.
  [[nodiscard]] const std::string& reason() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ferry

#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "ferry/shared_library.hpp"
#include "ferry/storage.hpp"
#include "storage/cufile_abi.hpp"
#include "storage/posix_file.hpp"

namespace ferry::cufile {

/// How many of cuFile's operations went each way.
struct Tally {
  std::uint64_t direct = 0;
  std::uint64_t posix = 0;
};

struct Evidence {
  bool kernel_support = false;
  bool compat_allowed = true;
  std::optional<Tally> tally;
  bool writing = false;
  long file_system = 0;  ///< As `statfs` numbers them.
};

constexpr long gpfs = 0x47504653;
constexpr long weka = 0x18031977;

/// The arguments and the result of a call in a stream. cuFile uses them when the stream gets there.
struct QueuedCall {
  /// Throws unless every byte was moved.
  void check(const std::string& name, bool writing) const;

  std::size_t bytes = 0;
  off_t file_offset = 0;
  off_t buffer_offset = 0;
  ssize_t moved = 0;
};

/// What can be said of a transfer that cuFile completed. Success alone proves nothing.
StoragePath judge(const Evidence& evidence);

/// Whether nvidia-fs is loaded, or cuFile's configuration turns on the kernel's PCI P2PDMA.
bool kernel_supports_direct();

/// libcufile, with its driver open.
class Session {
 public:
  /// Throws `Failure::unavailable` with the reason.
  Session(Context context, bool allow_compat);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Lasts no longer than the session and the file. Throws `Failure::unavailable` if refused.
  [[nodiscard]] std::shared_ptr<void> add(const PosixFile& file) const;

  /// Registers device memory for the whole process. Throws `Failure::unavailable` if refused.
  void add_buffer(std::byte* device, std::size_t bytes) const;
  void remove_buffer(std::byte* device) const;

  void transfer(Handle handle, const std::string& name, bool writing, std::byte* device,
                FileRange range) const;
  /// Queues a transfer in `stream`, as one or more `calls`, which must last until it has run.
  void queue(Handle handle, const Stream& stream, bool writing, std::byte* device, FileRange range,
             std::deque<QueuedCall>& calls) const;

  /// The tally is of everything so far in this process.
  [[nodiscard]] Evidence evidence() const;

 private:
  Context context_;
  SharedLibrary library_;
#define FERRY_REQUIRED(name, symbol, Return, ...) \
  Return (*name##_)(__VA_ARGS__) = library_.require<Return(__VA_ARGS__)>(#symbol);
#define FERRY_OPTIONAL(name, symbol, Return, ...) \
  Return (*name##_)(__VA_ARGS__) =                \
      reinterpret_cast<Return (*)(__VA_ARGS__)>(library_.find(#symbol));
  FERRY_CUFILE_ENTRY_POINTS(FERRY_REQUIRED)
  FERRY_CUFILE_NEWER_ENTRY_POINTS(FERRY_OPTIONAL)
#undef FERRY_REQUIRED
#undef FERRY_OPTIONAL
  Evidence settings_;
  bool counting_ = false;
};

}  // namespace ferry::cufile

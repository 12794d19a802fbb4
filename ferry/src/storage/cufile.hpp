#pragma once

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

  void transfer(Handle handle, const std::string& name, bool writing, std::byte* device,
                FileRange range) const;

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

#pragma once

// The part of cuFile's interface that ferry uses. tests/abi holds it against cufile.h.

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace ferry::cufile {

using Handle = void*;
using std::size_t;

struct Status {
  int error = 0;
  int cuda_error = 0;
};

constexpr int handle_type_descriptor = 1;
constexpr int parameter_allow_compat = 1;
constexpr unsigned control_allow_compat = 1U << 1;

struct Description {
  int type = handle_type_descriptor;
  alignas(8) int descriptor = 0;
  const void* operations = nullptr;
};

struct Properties {
  std::array<unsigned, 2> version;
  std::array<size_t, 2> sizes;
  unsigned status_flags;
  unsigned control_flags;
  std::array<unsigned, 6> limits;
};

struct Counters {
  std::uint64_t p2p;
  std::uint64_t nvfs;
  std::uint64_t posix;
};

struct GpuStatistics {
  std::array<std::uint64_t, 7> before;
  Counters reads;
  std::array<std::uint64_t, 10> between;
  Counters writes;
  std::array<std::uint64_t, 8> after;
};

/// The layout is not stable, so it is read only from the versions named here.
struct Statistics {
  static constexpr int first_version = 1150;
  static constexpr int last_version = 1159;

  std::array<std::uint64_t, 128> totals;
  std::uint32_t gpu_count;
  std::array<GpuStatistics, 16> gpus;
};

/// X(our name, cuFile's symbol, its result, its parameters...).
#define FERRY_CUFILE_ENTRY_POINTS(X)                                 \
  X(open, cuFileDriverOpen, Status, void)                            \
  X(close, cuFileDriverClose_v2, Status, void)                       \
  X(properties, cuFileDriverGetProperties, Status, Properties*)      \
  X(add_file, cuFileHandleRegister, Status, Handle*, Description*)   \
  X(remove_file, cuFileHandleDeregister, void, Handle)               \
  X(add_buffer, cuFileBufRegister, Status, const void*, size_t, int) \
  X(remove_buffer, cuFileBufDeregister, Status, const void*)         \
  X(read, cuFileRead, ssize_t, Handle, void*, size_t, off_t, off_t)  \
  X(write, cuFileWrite, ssize_t, Handle, const void*, size_t, off_t, off_t)

/// Absent from older libraries.
#define FERRY_CUFILE_NEWER_ENTRY_POINTS(X)                                                        \
  X(version, cuFileGetVersion, Status, int*)                                                      \
  X(queue_read, cuFileReadAsync, Status, Handle, void*, size_t*, off_t*, off_t*, ssize_t*, void*) \
  X(queue_write, cuFileWriteAsync, Status, Handle, void*, size_t*, off_t*, off_t*, ssize_t*,      \
    void*)                                                                                        \
  X(set_flag, cuFileSetParameterBool, Status, int, bool)                                          \
  X(set_statistics_level, cuFileSetStatsLevel, Status, int)                                       \
  X(start_statistics, cuFileStatsStart, Status, void)                                             \
  X(statistics, cuFileGetStatsL3, Status, Statistics*)

}  // namespace ferry::cufile

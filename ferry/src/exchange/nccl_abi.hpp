#pragma once

// The part of NCCL's interface that ferry uses, as of 2.14. tests/abi holds it against nccl.h.

#include <array>
#include <cstddef>

namespace ferry::nccl {

using Result = int;
using Handle = void*;
using std::size_t;

constexpr Result success = 0;
constexpr Result in_progress = 7;
constexpr int type_byte = 1;

struct UniqueId {
  std::array<char, 128> bytes;
};

/// NCCL reads `size` bytes of it and gives later fields their defaults.
struct Config {
  size_t size = sizeof(Config);
  unsigned magic = 0xcafebeef;
  unsigned version = 21400;
  int blocking = 0;
};

/// X(our name, NCCL's symbol, its result, its parameters...).
#define FERRY_NCCL_ENTRY_POINTS(X)                                                    \
  X(unique_id, ncclGetUniqueId, Result, UniqueId*)                                    \
  X(initialise, ncclCommInitRankConfig, Result, Handle*, int, UniqueId, int, Config*) \
  X(abort, ncclCommAbort, Result, Handle)                                             \
  X(state, ncclCommGetAsyncError, Result, Handle, Result*)                            \
  X(error_string, ncclGetErrorString, const char*, Result)                            \
  X(last_error, ncclGetLastError, const char*, Handle)                                \
  X(group_start, ncclGroupStart, Result, void)                                        \
  X(group_end, ncclGroupEnd, Result, void)                                            \
  X(send, ncclSend, Result, const void*, size_t, int, int, Handle, Handle)            \
  X(receive, ncclRecv, Result, void*, size_t, int, int, Handle, Handle)

}  // namespace ferry::nccl

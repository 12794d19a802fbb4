// An NCCL for the host driver, between the endpoints of one process, so that ferry's packing and
// ordering for it run without a GPU. The real one is tested under the label `gpu`.

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "exchange/nccl_abi.hpp"

using namespace ferry::nccl;

#define FERRY_DECLARE(name, symbol, Return, ...) extern "C" Return symbol(__VA_ARGS__);
FERRY_NCCL_ENTRY_POINTS(FERRY_DECLARE)

namespace {

constexpr Result invalid_usage = 5;

struct Message {
  int from;
  int to;
  void* data;
  size_t bytes;
};

std::vector<Message>& queued(bool sends) {
  thread_local std::array<std::vector<Message>, 2> queues;
  return queues[sends ? 1 : 0];
}

Result enqueue(bool sending, const Message& message, Handle stream) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  reinterpret_cast<int (*)(Handle)>(dlsym(driver, "cuStreamSynchronize"))(stream);
  queued(sending).push_back(message);
  return success;
}

int rank_of(Handle comm) { return *static_cast<int*>(comm); }

}  // namespace

Result ncclGetUniqueId(UniqueId* /*id*/) { return success; }
const char* ncclGetErrorString(Result /*result*/) { return "sends and receives do not match"; }
const char* ncclGetLastError(Handle /*comm*/) { return ""; }
Result ncclGroupStart() { return success; }

Result ncclCommInitRankConfig(Handle* comm, int /*size*/, UniqueId /*id*/, int rank,
                              Config* /*config*/) {
  *comm = new int(rank);
  return in_progress;
}

Result ncclCommAbort(Handle comm) {
  delete static_cast<int*>(comm);
  return success;
}

Result ncclCommGetAsyncError(Handle /*comm*/, Result* state) {
  *state = success;
  return success;
}

Result ncclSend(const void* data, size_t bytes, int /*type*/, int peer, Handle comm,
                Handle stream) {
  return enqueue(true, {rank_of(comm), peer, const_cast<void*>(data), bytes}, stream);
}

Result ncclRecv(void* data, size_t bytes, int /*type*/, int peer, Handle comm, Handle stream) {
  return enqueue(false, {peer, rank_of(comm), data, bytes}, stream);
}

Result ncclGroupEnd() {
  std::vector<Message>& receives = queued(false);
  for (const Message& sent : queued(true)) {
    const auto match = std::ranges::find_if(receives, [&](const Message& wanted) {
      return wanted.from == sent.from && wanted.to == sent.to;
    });
    if (match == receives.end() || match->bytes != sent.bytes) return invalid_usage;
    std::memcpy(match->data, sent.data, sent.bytes);
    receives.erase(match);
  }
  queued(true).clear();
  return receives.empty() ? success : invalid_usage;
}

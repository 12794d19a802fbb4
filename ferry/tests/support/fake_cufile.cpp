// A cuFile for the host driver that behaves as FERRY_FAKE_CUFILE says, for the outcomes that the
// real one cannot be made to give: "direct", "posix" (while claiming to forbid it), "refuse"
// (the file), and in a transfer "break", "lose" (the data) and "crash". With "aligned" it is direct
// only for whole blocks, and with "registered" only inside a registered buffer.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "storage/cufile_abi.hpp"

using namespace ferry::cufile;

#define FERRY_DECLARE(name, symbol, Return, ...) extern "C" Return symbol(__VA_ARGS__);
FERRY_CUFILE_ENTRY_POINTS(FERRY_DECLARE)
FERRY_CUFILE_NEWER_ENTRY_POINTS(FERRY_DECLARE)

namespace {

bool behaves(std::string_view way) {
  const char* chosen = std::getenv("FERRY_FAKE_CUFILE");
  return chosen != nullptr && chosen == way;
}

std::atomic<std::uint64_t>& operations(bool posix) {
  static std::array<std::atomic<std::uint64_t>, 2> counts{};
  return counts[posix ? 1 : 0];
}

struct Buffers {
  std::mutex mutex;
  std::map<const void*, size_t> sizes;
};

Buffers& buffers() {
  static Buffers registered;
  return registered;
}

/// The size of the registered buffer that starts at `base`, or 0.
size_t registered_bytes(const void* base) {
  const std::scoped_lock lock(buffers().mutex);
  return buffers().sizes.contains(base) ? buffers().sizes.at(base) : 0;
}

template <typename Move>
ssize_t transfer(Move move, Handle handle, const void* base, size_t bytes, off_t offset,
                 off_t skip) {
  if (behaves("break")) return -5030;
  if (behaves("lose")) return static_cast<ssize_t>(bytes);
  if (behaves("crash")) std::raise(SIGKILL);
  const size_t registered = registered_bytes(base);
  if (registered > 0 && skip + bytes > registered) return -5017;
  ++operations(behaves("posix") || (behaves("aligned") && (bytes | offset) % 4096 != 0) ||
               (behaves("registered") && registered == 0));
  return move(*static_cast<int*>(handle), static_cast<char*>(const_cast<void*>(base)) + skip, bytes,
              offset);
}

/// Short transfers are allowed, and the caller has to go on from them.
size_t first_half(size_t bytes) { return std::min(bytes, (bytes / 2 / 4096 + 1) * 4096); }

Status queue(void* stream, std::function<void()> work) {
  using Launch = int(void*, void (*)(void*), void*);
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto run = [](void* data) {
    (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(data)))();
  };
  auto* launch = reinterpret_cast<Launch*>(dlsym(driver, "cuLaunchHostFunc"));
  return {launch(stream, run, new std::function<void()>(std::move(work)))};
}

}  // namespace

Status cuFileDriverOpen() { return {}; }
Status cuFileDriverClose_v2() { return {}; }
Status cuFileSetParameterBool(int /*parameter*/, bool /*value*/) { return {}; }
Status cuFileSetStatsLevel(int /*level*/) { return {}; }
Status cuFileStatsStart() { return {}; }

Status cuFileGetVersion(int* version) {
  *version = Statistics::first_version;
  return {};
}

Status cuFileDriverGetProperties(Properties* properties) {
  *properties = {};
  return {};
}

Status cuFileGetStatsL3(Statistics* statistics) {
  statistics->gpus[0].reads = {0, operations(false), operations(true)};
  return {};
}

Status cuFileHandleRegister(Handle* handle, Description* description) {
  if (behaves("refuse")) return {5027};
  fcntl(description->descriptor, F_SETFL, 0);
  *handle = new int(description->descriptor);
  return {};
}

void cuFileHandleDeregister(Handle handle) { delete static_cast<int*>(handle); }

Status cuFileBufRegister(const void* base, size_t bytes, int /*flags*/) {
  const std::scoped_lock lock(buffers().mutex);
  return {buffers().sizes.emplace(base, bytes).second ? 0 : 5023};
}

Status cuFileBufDeregister(const void* base) {
  const std::scoped_lock lock(buffers().mutex);
  buffers().sizes.erase(base);
  return {};
}

ssize_t cuFileRead(Handle handle, void* base, size_t bytes, off_t offset, off_t skip) {
  return transfer(pread, handle, base, first_half(bytes), offset, skip);
}

ssize_t cuFileWrite(Handle handle, const void* base, size_t bytes, off_t offset, off_t skip) {
  return transfer(pwrite, handle, base, first_half(bytes), offset, skip);
}

// NOLINTBEGIN(readability-non-const-parameter): the signatures are cuFile's.
Status cuFileReadAsync(Handle handle, void* base, size_t* bytes, off_t* offset, off_t* skip,
                       ssize_t* moved, void* stream) {
  return queue(stream, [=] { *moved = transfer(pread, handle, base, *bytes, *offset, *skip); });
}

Status cuFileWriteAsync(Handle handle, void* base, size_t* bytes, off_t* offset, off_t* skip,
                        ssize_t* moved, void* stream) {
  return queue(stream, [=] { *moved = transfer(pwrite, handle, base, *bytes, *offset, *skip); });
}
// NOLINTEND(readability-non-const-parameter)

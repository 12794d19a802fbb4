// A cuFile for the host driver that behaves as FERRY_FAKE_CUFILE says, for the outcomes that the
// real one cannot be made to give: "direct", "posix" (while claiming to forbid it), "refuse"
// (the file), and in a transfer "break", "lose" (the data) and "crash".

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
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

template <typename Move, typename Memory>
ssize_t transfer(Move move, Handle handle, Memory* memory, size_t bytes, off_t offset) {
  if (behaves("break")) return -5030;
  if (behaves("lose")) return static_cast<ssize_t>(bytes);
  if (behaves("crash")) std::raise(SIGKILL);
  ++operations(behaves("posix"));
  // Short transfers are allowed, and the caller has to go on from them.
  return move(*static_cast<int*>(handle), memory, bytes / 2 + 1, offset);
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

ssize_t cuFileRead(Handle handle, void* memory, size_t bytes, off_t offset, off_t /*skip*/) {
  return transfer(pread, handle, memory, bytes, offset);
}

ssize_t cuFileWrite(Handle handle, const void* memory, size_t bytes, off_t offset, off_t /*skip*/) {
  return transfer(pwrite, handle, memory, bytes, offset);
}

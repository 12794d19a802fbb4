// An NCCL for the host driver, whose messages are files, so that ferry's packing, ordering and
// choice of it run without a GPU. The real one is tested under the label `gpu`.
//
// FAKE_NCCL_RATE limits it to so many bytes a second. The rank FAKE_NCCL_BROKEN cannot send.

#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <list>
#include <map>
#include <random>
#include <string>
#include <thread>

#include "exchange/nccl_abi.hpp"

using namespace ferry::nccl;

#define FERRY_DECLARE(name, symbol, Return, ...) extern "C" Return symbol(__VA_ARGS__);
FERRY_NCCL_ENTRY_POINTS(FERRY_DECLARE)

namespace {

namespace fs = std::filesystem;

constexpr Result system_error = 2;
constexpr Result invalid_usage = 5;

struct Receipt {
  fs::path file;
  void* data;
  size_t bytes;
};

struct Comm {
  /// The next message's file.
  fs::path next(int from, int to) {
    const std::string route = std::to_string(from) + "-" + std::to_string(to);
    return fs::temp_directory_path() / (name + "-" + route + "-" + std::to_string(counts[route]++));
  }

  std::string name;
  int rank;
  std::map<std::string, long> counts{};
  std::list<Receipt> awaited{};
  std::list<fs::path> sent{};
};

double setting(const char* name, double otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtod(value, nullptr) : otherwise;
}

void synchronize(Handle stream) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  reinterpret_cast<int (*)(Handle)>(dlsym(driver, "cuStreamSynchronize"))(stream);
}

}  // namespace

Result ncclGetUniqueId(UniqueId* id) {
  const std::string name = "fake-nccl-" + std::to_string(std::random_device()());
  *id = {};
  name.copy(reinterpret_cast<char*>(id), name.size());
  return success;
}

const char* ncclGetErrorString(Result result) {
  return result == system_error ? "no route to the peer" : "sends and receives do not match";
}
const char* ncclGetLastError(Handle /*comm*/) { return ""; }
Result ncclGroupStart() { return success; }
Result ncclGroupEnd() { return in_progress; }

Result ncclCommInitRankConfig(Handle* comm, int /*size*/, UniqueId id, int rank,
                              Config* /*config*/) {
  *comm = new Comm{reinterpret_cast<const char*>(&id), rank};
  return in_progress;
}

Result ncclCommAbort(Handle handle) {
  const auto* comm = static_cast<Comm*>(handle);
  for (const fs::path& file : comm->sent) fs::remove(file);
  delete comm;
  return success;
}

Result ncclCommGetAsyncError(Handle handle, Result* state) {
  std::list<Receipt>& awaited = static_cast<Comm*>(handle)->awaited;
  for (; !awaited.empty() && fs::exists(awaited.front().file); awaited.pop_front()) {
    const auto& [file, data, bytes] = awaited.front();
    std::error_code gone;
    if (fs::file_size(file, gone) != bytes) return gone ? system_error : invalid_usage;
    std::ifstream(file, std::ios::binary)
        .read(static_cast<char*>(data), static_cast<std::streamsize>(bytes));
    fs::remove(file);
  }
  *state = awaited.empty() ? success : in_progress;
  return success;
}

Result ncclSend(const void* data, size_t bytes, int /*type*/, int peer, Handle handle,
                Handle stream) {
  auto* comm = static_cast<Comm*>(handle);
  if (setting("FAKE_NCCL_BROKEN", -1) == comm->rank) return system_error;
  synchronize(stream);
  std::this_thread::sleep_for(
      std::chrono::duration<double>(static_cast<double>(bytes) / setting("FAKE_NCCL_RATE", 1e18)));
  const fs::path file = comm->sent.emplace_back(comm->next(comm->rank, peer));
  const fs::path partial = file.string() + ".partial";
  std::ofstream(partial, std::ios::binary)
      .write(static_cast<const char*>(data), static_cast<std::streamsize>(bytes));
  fs::rename(partial, file);
  return success;
}

Result ncclRecv(void* data, size_t bytes, int /*type*/, int peer, Handle handle, Handle stream) {
  auto* comm = static_cast<Comm*>(handle);
  synchronize(stream);
  comm->awaited.push_back({comm->next(peer, comm->rank), data, bytes});
  return success;
}

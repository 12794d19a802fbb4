#pragma once

// A CUDA driver that runs on the host, for tests on machines without a GPU. docs/ferry/testing.md
// describes its settings and its kernel protocol.

#include <unistd.h>

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/abi.hpp"

using namespace ferry::cuda;  // NOLINT(google-global-names-in-headers): the entry points are global

#define FERRY_DECLARE_EXPORT(name, symbol, ...) \
  extern "C" __attribute__((visibility("default"))) Result symbol(__VA_ARGS__);
FERRY_CUDA_ENTRY_POINTS(FERRY_DECLARE_EXPORT)
// ferry calls none of these, but its callers do.
FERRY_DECLARE_EXPORT(, cuMemAllocAsync, Address*, size_t, Handle)
FERRY_DECLARE_EXPORT(, cuMemAllocManaged, Address*, size_t, unsigned)
FERRY_DECLARE_EXPORT(, cuStreamBeginCapture_v2, Handle, int)
FERRY_DECLARE_EXPORT(, cuStreamEndCapture, Handle, Handle*)
FERRY_DECLARE_EXPORT(, cuGraphInstantiateWithFlags, Handle*, Handle, unsigned long long)
FERRY_DECLARE_EXPORT(, cuGraphLaunch, Handle, Handle)
FERRY_DECLARE_EXPORT(, cuGraphDestroy, Handle)
FERRY_DECLARE_EXPORT(, cuGraphExecDestroy, Handle)
#undef FERRY_DECLARE_EXPORT

namespace host_driver {

struct Refusal : std::exception {
  explicit Refusal(Result code) : result(code) {}
  Result result;
};

inline void require(bool condition, Result otherwise) {
  if (!condition) throw Refusal(otherwise);
}

struct Context;

struct Work {
  std::function<void()> run;
  std::function<bool()> ready = nullptr;  ///< For work that waits: whether it may run now.
  bool uses_flag = false;
};

using Graph = std::vector<Work>;

/// Work waits here until something depends on it, so that a missing wait gives a wrong result.
struct Stream {
  void add(Work work);
  /// Runs as far as it can without waiting for another process. True if it got there.
  bool try_until(std::uint64_t position);
  /// Lets other threads use the driver while it waits.
  void run_until(std::uint64_t position);
  void drain() { run_until(end()); }
  [[nodiscard]] std::uint64_t end() const { return finished + queue.size(); }

  Context* context = nullptr;
  std::deque<Work> queue{};
  std::uint64_t finished = 0;
  std::shared_ptr<Graph> capture{};
  /// Another process may be waiting for this stream's flags, so a thread keeps it running.
  bool runs_alone = false;
};

struct Context {
  int device = 0;
  int references = 1;
  std::set<const Context*> peers;
  std::shared_ptr<Stream> default_stream;
};

struct Event {
  Context* context = nullptr;
  unsigned flags = 0;
  std::shared_ptr<Stream> stream;
  std::uint64_t position = 0;
  std::shared_ptr<double> milliseconds;
  std::shared_ptr<Graph> capture{};  ///< The graph that holds its latest record, if one does.
};

struct Function {
  using Launch = void(const unsigned* grid, const unsigned* block, unsigned shared, void** params);
  using Bind = std::function<std::function<void()>(const LaunchConfig&, void** params)>;
  Context* context = nullptr;
  Launch* launch = nullptr;
  Bind bind{};  ///< In place of `launch`, for one of ferry's own kernels.
  int shared_limit = 48 << 10;
};

/// Null if ferry has no kernel of that name.
Function::Bind own_kernel(std::string_view name);

struct Module {
  Context* context = nullptr;
  void* library = nullptr;  ///< Null for PTX.
  int file = -1;
  std::map<std::string, Handle> functions;
};

enum class Origin { device, imported, pinned, registered };

struct Allocation {
  [[nodiscard]] bool on_device() const {
    return origin == Origin::device || origin == Origin::imported;
  }

  Context* context = nullptr;
  Origin origin = Origin::device;
  std::byte* data = nullptr;
  size_t bytes = 0;
  std::byte* pages = nullptr;
  size_t page_bytes = 0;
  int shared_file = -1;
  int opened = 1;
  bool pooled = false;  ///< Pool or managed memory, which CUDA IPC cannot share.
  IpcHandle handle{};
};

struct Device {
  int physical = 0;
  bool mig = false;
  bool busy = false;     ///< Another process holds it in exclusive mode.
  size_t available = 0;  ///< The bytes that other processes leave.
  size_t used = 0;
  Context* primary = nullptr;
};

/// Live objects of one kind, by handle.
template <typename T>
class Table {
 public:
  Handle add(T value) {
    auto object = std::make_shared<T>(std::move(value));
    objects[object.get()] = object;
    return object.get();
  }
  [[nodiscard]] const std::shared_ptr<T>& at(Handle handle, Result missing = invalid_handle) const {
    const auto found = objects.find(handle);
    require(found != objects.end(), missing);
    return found->second;
  }

  std::map<Handle, std::shared_ptr<T>> objects;
};

struct Machine {
  Device& device(int ordinal);
  Context& current();
  /// A stream of the current context.
  std::shared_ptr<Stream> own_stream(Handle handle);
  std::shared_ptr<Stream> any_stream(Handle handle);
  void drain_all();
  /// The allocation that holds `address`, or null.
  Allocation* find(const void* address);
  [[nodiscard]] int attribute(int which) const;

  std::mutex mutex;
  pid_t process = 0;  ///< The one that started the driver, which a forked child cannot use.
  size_t memory_bytes = 0;
  int capability = 0;  ///< 10 * major + minor.
  int resident_clusters = 0;
  bool peer_access = true;
  bool ipc = true;
  bool overcommit = false;
  bool has_runner = false;
  /// Of the driver, by the thread that made them.
  std::map<pid_t, long> calls;
  std::vector<Device> devices;
  Table<Context> contexts;
  Table<Stream> streams;
  Table<Event> events;
  Table<Module> modules;
  Table<Function> functions;
  Table<Graph> graphs;
  std::map<const std::byte*, Allocation> allocations;
};

/// The driver's interface has no handle for the process, so this state has to be global.
Machine& machine();

bool reachable(const Context& context, const Allocation& allocation);

/// The body of an entry point.
template <typename Body>
Result call(const Body& body) {
  Machine& state = machine();
  const std::scoped_lock lock(state.mutex);
  if (state.process != getpid()) return not_initialized;
  static thread_local const pid_t thread = gettid();
  ++state.calls[thread];
  try {
    body(state);
  } catch (const Refusal& refusal) {
    return refusal.result;
  }
  return success;
}

}  // namespace host_driver

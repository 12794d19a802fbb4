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
#include <vector>

#include "cuda/abi.hpp"

using namespace ferry::cuda;  // NOLINT(google-global-names-in-headers): the entry points are global

#define FERRY_DECLARE_EXPORT(name, symbol, ...) \
  extern "C" __attribute__((visibility("default"))) Result symbol(__VA_ARGS__);
FERRY_CUDA_ENTRY_POINTS(FERRY_DECLARE_EXPORT)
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

/// Work waits here until something depends on it, so that a missing wait gives a wrong result.
struct Stream {
  void run_until(std::uint64_t position);
  void drain() { run_until(end()); }
  [[nodiscard]] std::uint64_t end() const { return finished + queue.size(); }

  Context* context = nullptr;
  std::deque<std::function<void()>> queue;
  std::uint64_t finished = 0;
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
};

struct Function {
  using Launch = void(const unsigned* grid, const unsigned* block, unsigned shared, void** params);
  Context* context = nullptr;
  Launch* launch = nullptr;
  int shared_limit = 48 << 10;
};

struct Module {
  Context* context = nullptr;
  void* library = nullptr;
  int file = -1;
  std::map<Function::Launch*, Handle> functions;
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
  bool peer_access = true;
  bool ipc = true;
  bool overcommit = false;
  std::vector<Device> devices;
  Table<Context> contexts;
  Table<Stream> streams;
  Table<Event> events;
  Table<Module> modules;
  Table<Function> functions;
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
  try {
    body(state);
  } catch (const Refusal& refusal) {
    return refusal.result;
  }
  return success;
}

}  // namespace host_driver

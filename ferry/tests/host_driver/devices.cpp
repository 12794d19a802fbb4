#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

#include "machine.hpp"

namespace host_driver {
namespace {

double setting(const char* name, double fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtod(value, nullptr) : fallback;
}

std::vector<double> list_setting(const char* name) {
  const char* list = std::getenv(name);
  std::istringstream entries(list != nullptr ? list : "");
  std::vector<double> values;
  for (std::string entry; std::getline(entries, entry, ',');) values.push_back(std::stod(entry));
  return values;
}

/// What other processes do to a device.
void add_other_users(Device& device, size_t memory_bytes) {
  device.busy = std::ranges::count(list_setting("FERRY_HOST_BUSY"), device.physical) > 0;
  const std::vector<double> free = list_setting("FERRY_HOST_FREE_MIB");
  device.available = device.physical < std::ssize(free)
                         ? static_cast<size_t>(free[device.physical] * (1 << 20))
                         : memory_bytes;
}

/// CUDA_VISIBLE_DEVICES: indices or UUIDs, up to the first entry that names no device. A MIG
/// instance hides the entries after it.
std::vector<Device> visible_devices(int count) {
  std::vector<Device> devices;
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  for (int i = 0; list == nullptr && i < count; ++i) devices.push_back({.physical = i});
  std::istringstream entries(list != nullptr ? list : "");
  for (std::string entry; std::getline(entries, entry, ',');) {
    const bool mig = entry.starts_with("MIG-");
    const bool uuid = mig || entry.starts_with("GPU-");
    const std::string digits = uuid ? entry.substr(4, 2) : entry;
    char* end = nullptr;
    const auto physical = static_cast<int>(std::strtol(digits.c_str(), &end, uuid ? 16 : 10));
    if (end == digits.c_str() || physical < 0 || physical >= count) break;
    devices.push_back({.physical = physical, .mig = mig});
    if (mig) break;
  }
  return devices;
}

int opt_in_kibibytes(int capability) {
  if (capability == 75) return 64;
  if (capability < 80) return 96;
  if (capability == 80 || capability == 87) return 163;
  return capability >= 90 && capability < 120 ? 227 : 99;
}

std::vector<Handle>& context_stack() {
  thread_local std::vector<Handle> stack;
  return stack;
}

/// In exclusive mode a device belongs to the first process that opens it, until that ends.
bool claim(int physical) {
  static std::set<int> own;
  const char* folder = std::getenv("FERRY_HOST_EXCLUSIVE");
  if (folder == nullptr || own.contains(physical)) return true;
  const int file = open((std::string(folder) + "/" + std::to_string(physical)).c_str(),
                        O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return own.insert(physical).second;
  close(file);
  return false;
}

void write_calls() {
  std::ofstream file(std::getenv("FERRY_HOST_CALLS"));
  for (const auto& [thread, count] : machine().calls) file << count << '\n';
}

Context* create_context(Machine& m, int device) {
  require(!m.device(device).busy && claim(m.device(device).physical), device_unavailable);
  auto* context = static_cast<Context*>(m.contexts.add({}));
  context->device = device;
  context->default_stream = std::make_shared<Stream>();
  context->default_stream->context = context;
  return context;
}

void destroy_context(Machine& m, Context* context) {
  m.drain_all();
  for (const auto& [handle, other] : m.contexts.objects) other->peers.erase(context);
  m.contexts.objects.erase(context);
}

constexpr auto named_constants = std::to_array<std::pair<std::string_view, Result>>({
#define FERRY_NAME(name, value, official) {#official, value},
    FERRY_CUDA_CONSTANTS(FERRY_NAME)
#undef FERRY_NAME
});

}  // namespace

Machine& machine() {
  // Never destroyed: exit handlers may still call the driver.
  static auto* const state = new Machine;
  return *state;
}

Device& Machine::device(int ordinal) {
  require(ordinal >= 0 && ordinal < static_cast<int>(devices.size()), invalid_device);
  return devices[ordinal];
}

Context& Machine::current() {  // NOLINT(readability-make-member-function-const)
  require(!context_stack().empty(), invalid_context);
  return *contexts.at(context_stack().back(), invalid_context);
}

int Machine::attribute(int which) const {
  const std::map<int, int> values{
      {max_threads_per_block, 1024},
      {max_block_x, 1024},
      {max_block_y, 1024},
      {max_block_z, 64},
      {max_grid_x, INT32_MAX},
      {max_grid_y, 65535},
      {max_grid_z, 65535},
      {shared_per_block, 48 << 10},
      {constant_memory, 64 << 10},
      {largest_pitch, INT32_MAX},
      {registers_per_block, 65536},
      {texture_alignment, 512},
      {kernel_time_limit, 0},
      {copy_engines, 3},
      {warp_size, 32},
      {clock_rate, 1980000},
      {multiprocessors, static_cast<int>(setting("FERRY_HOST_MULTIPROCESSORS", 132))},
      {memory_clock_rate, 2619000},
      {memory_bus_width, 5120},
      {l2_size, 50 << 20},
      {threads_per_multiprocessor, capability == 75 ? 1024 : 2048},
      {capability_major, capability / 10},
      {capability_minor, capability % 10},
      {shared_per_multiprocessor, (opt_in_kibibytes(capability) + (capability >= 80 ? 1 : 0))
                                      << 10},
      {registers_per_multiprocessor, 65536},
      {shared_per_block_opt_in, opt_in_kibibytes(capability) << 10}};
  require(values.contains(which), invalid_value);
  return values.at(which);
}

}  // namespace host_driver

using namespace host_driver;

Result cuInit(unsigned /*flags*/) {
  Machine& m = machine();
  const std::scoped_lock lock(m.mutex);
  if (m.process != 0) return m.process == getpid() ? success : not_initialized;
  if (const auto refusal = static_cast<Result>(setting("FERRY_HOST_INIT_ERROR", 0))) return refusal;
  m.devices = visible_devices(static_cast<int>(setting("FERRY_HOST_DEVICES", 1)));
  m.memory_bytes = static_cast<size_t>(setting("FERRY_HOST_MEMORY_MIB", 81000) * (1 << 20));
  for (Device& device : m.devices) add_other_users(device, m.memory_bytes);
  m.overcommit = setting("FERRY_HOST_OVERCOMMIT", 0) != 0;
  m.capability = static_cast<int>(std::lround(10 * setting("FERRY_HOST_CAPABILITY", 9.0)));
  m.resident_clusters = static_cast<int>(setting("FERRY_HOST_CLUSTERS", 7));
  m.peer_access = setting("FERRY_HOST_PEER_ACCESS", 1) != 0;
  if (std::getenv("FERRY_HOST_CALLS") != nullptr) std::atexit(write_calls);
  m.ipc = setting("FERRY_HOST_IPC", 1) != 0;
  if (m.devices.empty()) return no_device;
  m.process = getpid();
  return success;
}

/// NVRTC 12.9 calls this private entry point without checking that the driver has it.
extern "C" __attribute__((visibility("default"))) Result cuGetExportTable(const void** table,
                                                                          const Uuid* /*which*/) {
  *table = nullptr;
  return not_supported;
}

Result cuDriverGetVersion(int* version) {
  *version = static_cast<int>(setting("FERRY_HOST_DRIVER_VERSION", 13000));
  return success;
}

Result cuGetErrorName(Result result, const char** name) {
  for (const auto& [official, value] : named_constants) {
    if (value == result && official.starts_with("CUDA_")) {
      *name = official.data();
      return success;
    }
  }
  return invalid_value;
}

Result cuGetErrorString(Result /*result*/, const char** message) {
  *message = "refused by the host driver";
  return success;
}

Result cuDeviceGetCount(int* count) {
  return call([&](Machine& m) { *count = static_cast<int>(m.devices.size()); });
}

Result cuDeviceGet(int* device, int ordinal) {
  return call([&](Machine& m) {
    m.device(ordinal);
    *device = ordinal;
  });
}

Result cuDeviceGetName(char* name, int size, int device) {
  return call([&](Machine& m) {
    std::snprintf(name, size, "Emulated GPU%s", m.device(device).mig ? " MIG 1g.10gb" : "");
  });
}

Result cuDeviceGetUuid_v2(Uuid* uuid, int device) {
  return call([&](Machine& m) { uuid->fill(m.device(device).physical); });
}

Result cuDeviceTotalMem_v2(size_t* bytes, int device) {
  return call([&](Machine& m) {
    m.device(device);
    *bytes = m.memory_bytes;
  });
}

Result cuDeviceGetAttribute(int* value, int which, int device) {
  return call([&](Machine& m) {
    m.device(device);
    *value = m.attribute(which);
  });
}

Result cuDeviceGetPCIBusId(char* address, int size, int device) {
  return call([&](Machine& m) {
    std::snprintf(address, size, "FFFF:%02X:00.0", m.device(device).physical);
  });
}

Result cuDeviceCanAccessPeer(int* reachable, int device, int peer) {
  return call([&](Machine& m) {
    *reachable = &m.device(device) != &m.device(peer) && m.peer_access ? 1 : 0;
  });
}

Result cuDevicePrimaryCtxRetain(Handle* context, int device) {
  return call([&](Machine& m) {
    Context*& primary = m.device(device).primary;
    if (primary == nullptr) {
      primary = create_context(m, device);
    } else {
      ++primary->references;
    }
    *context = primary;
  });
}

Result cuDevicePrimaryCtxRelease_v2(int device) {
  return call([&](Machine& m) {
    Context*& primary = m.device(device).primary;
    require(primary != nullptr, invalid_context);
    if (--primary->references > 0) return;
    destroy_context(m, primary);
    primary = nullptr;
  });
}

Result cuCtxCreate_v2(Handle* context, unsigned /*flags*/, int device) {
  return call([&](Machine& m) {
    *context = create_context(m, device);
    context_stack().push_back(*context);
  });
}

Result cuCtxDestroy_v2(Handle context) {
  return call(
      [&](Machine& m) { destroy_context(m, m.contexts.at(context, invalid_context).get()); });
}

Result cuCtxPushCurrent_v2(Handle context) {
  return call([&](Machine& m) {
    context_stack().push_back(m.contexts.at(context, invalid_context).get());
  });
}

Result cuCtxPopCurrent_v2(Handle* context) {
  return call([&](Machine& /*m*/) {
    require(!context_stack().empty(), invalid_context);
    *context = context_stack().back();
    context_stack().pop_back();
  });
}

Result cuCtxGetCurrent(Handle* context) {
  *context = context_stack().empty() ? nullptr : context_stack().back();
  return success;
}

Result cuCtxSetCurrent(Handle context) {
  if (!context_stack().empty()) context_stack().pop_back();
  return context != nullptr ? cuCtxPushCurrent_v2(context) : success;
}

Result cuCtxEnablePeerAccess(Handle handle, unsigned /*flags*/) {
  return call([&](Machine& m) {
    const Context* peer = m.contexts.at(handle, invalid_context).get();
    require(peer != &m.current(), invalid_context);
    require(m.peer_access && peer->device != m.current().device, peer_access_unsupported);
    require(m.current().peers.insert(peer).second, peer_access_already_enabled);
  });
}

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "machine.hpp"

namespace host_driver {
namespace {

constexpr size_t alignment = 256;

size_t page() { return sysconf(_SC_PAGESIZE); }
size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

/// The data ends just before a page that faults, which stops a kernel that runs past the end.
Allocation& reserve(Machine& m, Origin origin, size_t bytes) {
  require(bytes > 0, invalid_value);
  Allocation allocation{.context = &m.current(), .origin = origin, .bytes = bytes};
  allocation.page_bytes = round_up(bytes, page());
  void* pages = mmap(nullptr, allocation.page_bytes + page(), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(pages != MAP_FAILED, out_of_memory);
  allocation.pages = static_cast<std::byte*>(pages);
  mprotect(allocation.pages + allocation.page_bytes, page(), PROT_NONE);
  allocation.data = allocation.pages;
  if (allocation.on_device()) allocation.data += allocation.page_bytes - round_up(bytes, alignment);
  // All ones is a NaN in every floating-point format.
  if (origin != Origin::imported) std::memset(pages, 0xff, allocation.page_bytes);
  return m.allocations[allocation.data] = allocation;
}

Allocation& starting_at(Machine& m, const void* address, Origin origin, Result otherwise) {
  Allocation* allocation = m.find(address);
  require(allocation != nullptr && allocation->data == address && allocation->origin == origin,
          otherwise);
  return *allocation;
}

void release(Machine& m, const Allocation allocation) {
  m.drain_all();
  if (allocation.pages != nullptr) munmap(allocation.pages, allocation.page_bytes + page());
  if (allocation.shared_file >= 0) close(allocation.shared_file);
  m.allocations.erase(allocation.data);
}

/// Checks a range against the allocation it starts in. Null for pageable memory.
const Allocation* checked(Machine& m, const void* address, size_t bytes) {
  require(address != nullptr, invalid_value);
  const Allocation* allocation = m.find(address);
  if (allocation != nullptr) {
    const size_t offset = static_cast<const std::byte*>(address) - allocation->data;
    require(bytes <= allocation->bytes - offset, invalid_value);
  }
  return allocation;
}

struct Exported {
  pid_t process;
  int file;
  size_t bytes;
  const void* address;
};

void map_file(const Allocation& allocation, int file) {
  require(mmap(allocation.pages, allocation.page_bytes, PROT_READ | PROT_WRITE,
               MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED,
          out_of_memory);
}

}  // namespace

Allocation* Machine::find(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  auto above = allocations.upper_bound(byte);
  if (above == allocations.begin()) return nullptr;
  Allocation& below = (--above)->second;
  return byte < below.data + below.bytes ? &below : nullptr;
}

bool reachable(const Context& context, const Allocation& allocation) {
  return !allocation.on_device() || allocation.context->device == context.device ||
         context.peers.contains(allocation.context);
}

}  // namespace host_driver

using namespace host_driver;

Result cuMemGetInfo_v2(size_t* free, size_t* total) {
  return call([&](Machine& m) {
    const Device& device = m.device(m.current().device);
    *free = device.available - std::min(device.used, device.available);
    *total = m.memory_bytes;
  });
}

Result cuCtxSetLimit(int /*limit*/, size_t /*value*/) {
  return call([&](Machine& m) { (void)m.current(); });
}

Result cuMemAlloc_v2(Address* address, size_t bytes) {
  return call([&](Machine& m) {
    Device& device = m.device(m.current().device);
    require(m.overcommit || bytes <= device.available - device.used, out_of_memory);
    *address = reserve(m, Origin::device, bytes).data;
    device.used += bytes;
  });
}

Result cuMemAllocAsync(Address* address, size_t bytes, Handle /*stream*/) {
  const Result result = cuMemAlloc_v2(address, bytes);
  return result != success ? result : call([&](Machine& m) { m.find(*address)->pooled = true; });
}

/// All that matters of managed memory here is that it cannot be exported, like a pool's.
Result cuMemAllocManaged(Address* address, size_t bytes, unsigned /*flags*/) {
  return cuMemAllocAsync(address, bytes, nullptr);
}

Result cuMemFree_v2(Address address) {
  return call([&](Machine& m) {
    m.current();
    const Allocation& allocation = starting_at(m, address, Origin::device, invalid_value);
    m.device(allocation.context->device).used -= allocation.bytes;
    release(m, allocation);
  });
}

Result cuMemGetAddressRange_v2(Address* base, size_t* bytes, Address address) {
  return call([&](Machine& m) {
    const Allocation* allocation = m.find(address);
    require(allocation != nullptr && reachable(m.current(), *allocation), not_found);
    *base = allocation->data;
    *bytes = allocation->bytes;
  });
}

Result cuMemHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  return call([&](Machine& m) { *address = reserve(m, Origin::pinned, bytes).data; });
}

Result cuMemFreeHost(void* address) {
  return call(
      [&](Machine& m) { release(m, starting_at(m, address, Origin::pinned, invalid_value)); });
}

Result cuMemHostRegister_v2(void* address, size_t bytes, unsigned /*flags*/) {
  return call([&](Machine& m) {
    auto* data = static_cast<std::byte*>(address);
    require(data != nullptr && bytes > 0, invalid_value);
    require(m.find(data) == nullptr && m.find(data + bytes - 1) == nullptr, already_registered);
    m.allocations[data] = {&m.current(), Origin::registered, data, bytes};
  });
}

Result cuMemHostUnregister(void* address) {
  return call(
      [&](Machine& m) { release(m, starting_at(m, address, Origin::registered, not_registered)); });
}

Result cuPointerGetAttribute(void* value, int which, const void* address) {
  return call([&](Machine& m) {
    const Allocation* allocation = m.find(address);
    require(allocation != nullptr && (which == pointer_memory_type || which == pointer_device),
            invalid_value);
    const int type = allocation->on_device() ? memory_device : memory_host;
    *static_cast<int*>(value) = which == pointer_device ? allocation->context->device : type;
  });
}

Result cuMemcpy2DAsync_v2(const Copy2D* shape, Handle handle) {
  return call([&](Machine& m) {
    const auto stream = m.own_stream(handle);
    bool pageable = false;
    for (const Copy2D::Side& side : {shape->source, shape->destination}) {
      require(side.memory_type == memory_unified && side.x == 0 && side.y == 0, not_supported);
      require(shape->height == 1 || (side.pitch >= shape->width && side.pitch <= INT32_MAX),
              invalid_value);
      const size_t span = (shape->height - 1) * side.pitch + shape->width;
      pageable |= checked(m, side.address, span) == nullptr;
    }
    stream->add({[copy = *shape] {
      auto* to = static_cast<std::byte*>(const_cast<void*>(copy.destination.address));
      const auto* from = static_cast<const std::byte*>(copy.source.address);
      for (size_t row = 0; row < copy.height; ++row) {
        std::memmove(to + row * copy.destination.pitch, from + row * copy.source.pitch, copy.width);
      }
    }});
    if (pageable) stream->drain();
  });
}

Result cuMemcpyAsync(Address destination, const void* source, size_t bytes, Handle stream) {
  const Copy2D shape{{.address = source}, {.address = destination}, bytes, 1};
  return cuMemcpy2DAsync_v2(&shape, stream);
}

Result cuMemsetD32Async(Address address, unsigned value, size_t count, Handle stream) {
  return call([&](Machine& m) {
    const Allocation* allocation = checked(m, address, count * sizeof value);
    require(allocation != nullptr && reachable(m.current(), *allocation), invalid_value);
    require(reinterpret_cast<std::uintptr_t>(address) % sizeof value == 0, invalid_value);
    m.own_stream(stream)->add(
        {[=] { std::fill_n(static_cast<unsigned*>(address), count, value); }});
  });
}

Result cuIpcGetMemHandle(IpcHandle* handle, Address address) {
  return call([&](Machine& m) {
    Allocation& allocation = starting_at(m, address, Origin::device, invalid_value);
    require(allocation.context == &m.current(), invalid_context);
    require(!allocation.pooled, invalid_value);
    if (allocation.shared_file < 0) {
      const int file = allocation.shared_file = memfd_create("device memory", MFD_CLOEXEC);
      for (size_t done = 0; done < allocation.page_bytes;) {
        const ssize_t written = write(file, allocation.pages + done, allocation.page_bytes - done);
        require(written > 0, out_of_memory);
        done += written;
      }
      map_file(allocation, file);
    }
    const Exported exported{getpid(), allocation.shared_file, allocation.bytes, address};
    *handle = {};
    std::memcpy(handle->bytes.data(), &exported, sizeof exported);
  });
}

Result cuIpcOpenMemHandle_v2(Address* address, IpcHandle handle, unsigned /*flags*/) {
  return call([&](Machine& m) {
    Exported exported{};
    std::memcpy(&exported, handle.bytes.data(), sizeof exported);
    require(exported.process != getpid(), invalid_context);
    require(m.ipc, invalid_value);
    for (auto& [data, open] : m.allocations) {
      if (open.origin != Origin::imported || open.handle.bytes != handle.bytes) continue;
      if (open.context->device != m.current().device) continue;
      require(open.context == &m.current(), invalid_context);
      ++open.opened;
      *address = open.data;
      return;
    }
    const std::string path =
        "/proc/" + std::to_string(exported.process) + "/fd/" + std::to_string(exported.file);
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    require(file >= 0, invalid_value);
    Allocation& allocation = reserve(m, Origin::imported, exported.bytes);
    allocation.shared_file = file;
    allocation.handle = handle;
    map_file(allocation, file);
    *address = allocation.data;
  });
}

Result cuIpcCloseMemHandle(Address address) {
  return call([&](Machine& m) {
    Allocation& allocation = starting_at(m, address, Origin::imported, invalid_value);
    if (--allocation.opened == 0) release(m, allocation);
  });
}

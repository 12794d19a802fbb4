#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "c/handles.hpp"
#include "exchange/link.hpp"
#include "ferry/kernel.hpp"
#include "ferry/memory.hpp"
#include "ferry/placement.hpp"
#include "ferry/storage.hpp"

using namespace ferry;
using namespace ferry::c;

struct ferry_kernel {
  Kernel kernel;
};

namespace {

template <std::size_t size>
void put_text(char (&field)[size], const std::string& value) {
  value.copy(field, size - 1);
}

ferry_device_info to_c(const DeviceInfo& device) {
  ferry_device_info info{};
  put_text(info.uuid, device.uuid);
  put_text(info.name, device.name);
  put_text(info.pci_address, device.pci_address);
  put_text(info.network_adapter, device.network_adapter);
  info.memory_bytes = device.memory_bytes;
  info.l2_bytes = device.l2_bytes;
  info.shared_bytes_per_block = device.shared_bytes_per_block;
  info.shared_bytes_per_block_opt_in = device.shared_bytes_per_block_opt_in;
  info.shared_bytes_per_multiprocessor = device.shared_bytes_per_multiprocessor;
  for (const int peer : device.peers) info.peers |= peer < 64 ? std::int64_t{1} << peer : 0;
  info.capability_major = device.capability_major;
  info.capability_minor = device.capability_minor;
  info.multiprocessors = device.multiprocessors;
  info.clock_khz = device.clock_khz;
  info.memory_clock_khz = device.memory_clock_khz;
  info.memory_bus_bits = device.memory_bus_bits;
  info.warp_size = device.warp_size;
  info.max_threads_per_block = device.max_threads_per_block;
  info.max_threads_per_multiprocessor = device.max_threads_per_multiprocessor;
  info.registers_per_multiprocessor = device.registers_per_multiprocessor;
  std::ranges::copy(device.max_block, info.max_block);
  std::ranges::copy(device.max_grid, info.max_grid);
  info.numa_node = device.numa_node;
  info.supports_rdma = device.supports_rdma ? 1 : 0;
  info.constant_bytes = device.constant_bytes;
  info.max_pitch_bytes = device.max_pitch_bytes;
  info.texture_alignment = device.texture_alignment;
  info.registers_per_block = device.registers_per_block;
  info.overlaps_copies = device.overlaps_copies ? 1 : 0;
  info.kernel_time_limit = device.kernel_time_limit ? 1 : 0;
  return info;
}

void* keep(ferry_context& context, void* address, const std::shared_ptr<void>& owner) {
  const std::scoped_lock lock(context.mutex);
  if (!context.memory.try_emplace(address, owner).second) {
    fail(Failure::invalid_argument, "the memory is pinned already");
  }
  return address;
}

/// Even an empty allocation has an address, which a Fortran pointer needs.
template <typename Buffer>
void* allocate(ferry_context* handle, std::size_t bytes) {
  ferry_context& context = need(handle, "the context");
  bytes = std::max<std::size_t>(bytes, 1);
  if (context.device) {
    const auto buffer = std::make_shared<Buffer>(*context.device, bytes);
    return keep(context, buffer->data(), buffer);
  }
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return keep(context, memory, {memory, std::free});
}

void need_ends(const void* to, const void* from, std::size_t bytes) {
  if (bytes > 0 && (to == nullptr || from == nullptr)) {
    fail(Failure::invalid_argument, "an address of the copy is null");
  }
}

ferry_status pipelined(ferry_stream* stream, void* to, const void* from, size_t bytes,
                       void (Pipeline::*direction)(const Stream&, void*, const void*,
                                                   std::size_t)) {
  if (stream == nullptr || !stream->device) return ferry_copy(stream, to, from, bytes);
  return guarded([&] {
    need_ends(to, from, bytes);
    if (!stream->pipeline) stream->pipeline.emplace(stream->device->context());
    ((*stream->pipeline).*direction)(*stream->device, to, from, bytes);
  });
}

Extent extent(const int* sizes) {
  const auto size = array(sizes, 3, "a launch's shape");
  return {static_cast<unsigned>(size[0]), static_cast<unsigned>(size[1]),
          static_cast<unsigned>(size[2])};
}

}  // namespace

int ferry_device_count() {
  int count = 0;
  guarded([&] { count = Driver::load().device_count(); });
  return count;
}

ferry_status ferry_device_describe(int ordinal, ferry_device_info* info, size_t size) {
  return guarded([&] {
    const ferry_device_info full = to_c(describe_device(Driver::load(), ordinal));
    std::memset(&need(info, "the place for the description"), 0, size);
    std::memcpy(info, &full, std::min(size, sizeof full));
  });
}

ferry_status ferry_bind_near(int ordinal) {
  return guarded([&] {
    if (ordinal != FERRY_HOST) bind_near(describe_device(Driver::load(), ordinal));
  });
}

ferry_status ferry_context_create(int ordinal, ferry_context** context) {
  return create(context, [&] {
    auto made = std::make_unique<ferry_context>();
    if (ordinal != FERRY_HOST) made->device.emplace(Driver::load(), ordinal);
    return made.release();
  });
}

void ferry_context_destroy(ferry_context* context) { delete context; }

ferry_status ferry_context_make_current(const ferry_context* context) {
  return guarded([&] {
    if (need(context, "the context").device) context->device->make_current();
  });
}

ferry_status ferry_device_allocate(ferry_context* context, size_t bytes, void** memory) {
  return create(memory, [&] { return allocate<DeviceBuffer>(context, bytes); });
}

ferry_status ferry_pinned_allocate(ferry_context* context, size_t bytes, void** memory) {
  return create(memory, [&] { return allocate<PinnedBuffer>(context, bytes); });
}

ferry_status ferry_pin(ferry_context* context, void* memory, size_t bytes) {
  return guarded([&] {
    const std::optional<Context>& device = need(context, "the context").device;
    keep(*context, &need(static_cast<char*>(memory), "the memory"),
         device ? std::make_shared<PinnedRegistration>(*device, memory, bytes) : nullptr);
  });
}

ferry_status ferry_release(ferry_context* context, void* memory) {
  return guarded([&] {
    const std::scoped_lock lock(need(context, "the context").mutex);
    if (memory != nullptr && context->memory.erase(memory) == 0) {
      fail(Failure::invalid_argument, "the memory was not allocated or pinned by this context");
    }
  });
}

ferry_status ferry_stream_create(const ferry_context* context, ferry_stream** stream) {
  return create(stream, [&] {
    const std::optional<Context>& device = need(context, "the context").device;
    return device ? new ferry_stream{Stream(*device), {}} : new ferry_stream;
  });
}

ferry_status ferry_stream_borrow(const ferry_context* context, void* native,
                                 ferry_stream** stream) {
  return create(stream, [&] {
    const std::optional<Context>& device = need(context, "the context").device;
    return device ? new ferry_stream{Stream::borrow(*device, native), {}} : new ferry_stream;
  });
}

void ferry_stream_destroy(ferry_stream* stream) { delete stream; }

void* ferry_stream_native(const ferry_stream* stream) {
  return stream != nullptr && stream->device ? stream->device->native() : nullptr;
}

ferry_status ferry_stream_synchronize(const ferry_stream* stream) {
  return guarded([&] {
    if (need(stream, "the stream").device) stream->device->synchronize();
  });
}

ferry_status ferry_copy(const ferry_stream* stream, void* to, const void* from, size_t bytes) {
  return ferry_copy_strided(stream, to, bytes, from, bytes, bytes, 1);
}

ferry_status ferry_copy_strided(const ferry_stream* stream, void* to, size_t to_pitch,
                                const void* from, size_t from_pitch, size_t bytes, size_t count) {
  return guarded([&] {
    need_ends(to, from, bytes * count);
    copy_runs(need(stream, "the stream").get(), static_cast<std::byte*>(to),
              static_cast<const std::byte*>(from),
              {bytes, bytes > 0 ? count : 0, to_pitch, from_pitch});
  });
}

ferry_status ferry_upload(ferry_stream* stream, void* device, const void* host, size_t bytes) {
  return pipelined(stream, device, host, bytes, &Pipeline::upload);
}

ferry_status ferry_download(ferry_stream* stream, void* host, const void* device, size_t bytes) {
  return pipelined(stream, host, device, bytes, &Pipeline::download);
}

ferry_status ferry_kernel_load(const ferry_context* context, const char* file, const char* name,
                               ferry_kernel** kernel) {
  return create(kernel, [&] {
    if (!need(context, "the context").device) fail(Failure::unavailable, "a kernel needs a GPU");
    const File source(&need(file, "the file's name"), Access::read);
    std::string image(source.size(), '\0');
    source.read(image.data(), {0, image.size()});
    return new ferry_kernel{
        Module(*context->device, image.c_str()).kernel(&need(name, "the kernel's name"))};
  });
}

void ferry_kernel_destroy(ferry_kernel* kernel) { delete kernel; }

ferry_status ferry_kernel_launch(const ferry_kernel* kernel, const ferry_stream* stream,
                                 const int grid[3], const int block[3], void* const* arguments,
                                 int count) {
  return guarded([&] {
    need(kernel, "the kernel")
        .kernel.launch(need(need(stream, "the stream").get(), "the stream's GPU"),
                       {extent(grid), extent(block)}, array(arguments, count, "the arguments"));
  });
}

#include "ferry/memory.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "core/text.hpp"
#include "cuda/api.hpp"

namespace ferry {
namespace {

std::size_t mebibytes(std::size_t bytes) {
  return (bytes >> 20) + (bytes % (1 << 20) != 0 ? 1 : 0);
}

detail::Resource allocate_device(const Context& context, std::size_t bytes) {
  const cuda::Current current(context);
  void* data = nullptr;
  const cuda::Result result =
      bytes > 0 ? current->memory_allocate.attempt(&data, bytes) : cuda::success;
  if (result == cuda::out_of_memory) {
    fail(Failure::out_of_memory, "GPU ", context.device().ordinal,
         " is out of memory: ", mebibytes(bytes), " MiB wanted, ", context.free_memory() >> 20,
         " MiB free");
  }
  current->memory_allocate.check(result);
  return {context, data, [](const cuda::Api& api, void* p) { api.memory_free.attempt(p); }};
}

/// The driver's own words for this refusal read as if the GPU were full.
template <typename Entry, typename... Arguments>
void lock_pages(const Entry& entry, std::size_t bytes, Arguments... arguments) {
  const cuda::Result result = entry.attempt(arguments...);
  if (result == cuda::out_of_memory) {
    fail(Failure::out_of_memory, "the driver refused ", mebibytes(bytes),
         " MiB of pinned host memory; free some of the host's memory, or raise the job's memory "
         "limit and ulimit -l");
  }
  entry.check(result);
}

detail::Resource allocate_pinned(const Context& context, std::size_t bytes) {
  void* data = nullptr;
  if (bytes > 0) {
    lock_pages(cuda::Current(context)->host_allocate, bytes, &data, bytes,
               cuda::host_alloc_portable | cuda::host_alloc_mapped);
  }
  return {context, data, [](const cuda::Api& api, void* p) { api.host_free.attempt(p); }};
}

detail::Resource pin(const Context& context, void* data, std::size_t bytes) {
  if (bytes == 0) return {context, nullptr, nullptr};
  lock_pages(cuda::Current(context)->host_register, bytes, data, bytes,
             cuda::host_register_portable);
  return {context, data, [](const cuda::Api& api, void* p) { api.host_unregister.attempt(p); }};
}

}  // namespace

detail::Buffer::Buffer(Resource resource, std::size_t size)
    : resource_(std::move(resource)), size_(size) {}

DeviceBuffer::DeviceBuffer(const Context& context, std::size_t bytes)
    : Buffer(allocate_device(context, bytes), bytes) {}

PinnedBuffer::PinnedBuffer(const Context& context, std::size_t bytes)
    : Buffer(allocate_pinned(context, bytes), bytes) {}

PinnedRegistration::PinnedRegistration(const Context& context, void* data, std::size_t bytes)
    : Buffer(pin(context, data, bytes), bytes) {}

struct PinnedPool::State {
  explicit State(Context owner) : context(std::move(owner)) {}

  std::unique_ptr<PinnedBuffer> take(std::size_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto fit = idle.lower_bound(bytes);
    if (fit == idle.end() || fit->first - bytes >= bytes) return nullptr;
    return std::move(idle.extract(fit).mapped());
  }

  Context context;
  std::mutex mutex;
  std::multimap<std::size_t, std::unique_ptr<PinnedBuffer>> idle;
};

PinnedPool::PinnedPool(const Context& context) : state_(std::make_shared<State>(context)) {}

PinnedPool::Lease PinnedPool::acquire(std::size_t bytes) const {
  std::unique_ptr<PinnedBuffer> buffer = state_->take(bytes);
  if (!buffer) buffer = std::make_unique<PinnedBuffer>(state_->context, bytes);
  return {buffer.release(), [state = state_](PinnedBuffer* released) {
            std::unique_ptr<PinnedBuffer> returned(released);
            const std::scoped_lock lock(state->mutex);
            if (released->size() > 0) state->idle.emplace(released->size(), std::move(returned));
          }};
}

std::size_t PinnedPool::idle_bytes() const {
  const std::scoped_lock lock(state_->mutex);
  std::size_t total = 0;
  for (const auto& [bytes, buffer] : state_->idle) total += bytes;
  return total;
}

void PinnedPool::trim() const {
  const std::scoped_lock lock(state_->mutex);
  state_->idle.clear();
}

MemoryKind memory_kind(const Context& context, const void* address) {
  const cuda::Current current(context);
  unsigned type = 0;
  const cuda::Result result =
      current->pointer_attribute.attempt(&type, cuda::pointer_memory_type, address);
  if (result == cuda::invalid_value) return MemoryKind::pageable;
  current->pointer_attribute.check(result);
  return type == cuda::memory_host ? MemoryKind::pinned : MemoryKind::device;
}

}  // namespace ferry

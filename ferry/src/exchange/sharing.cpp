#include "exchange/sharing.hpp"

#include <mutex>

#include "cuda/api.hpp"

namespace ferry {
namespace {

/// The driver counts repeated opens of a handle, but of two at the same moment one fails as
/// "already mapped". Its table is the process's, so the lock has to be too.
std::unique_lock<std::mutex> lock_mappings() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

void close_mapping(const cuda::Api& api, void* base) {
  const auto lock = lock_mappings();
  api.ipc_close_memory.attempt(base);
}

SharedEvent adopt(const Context& context, cuda::Handle event) {
  return std::make_shared<Event>(detail::Resource(
      context, event, [](const cuda::Api& api, void* e) { api.event_destroy.attempt(e); }));
}

}  // namespace

MemoryTicket export_memory(const Context& context, void* address) {
  const cuda::Current current(context);
  void* base = nullptr;
  std::size_t bytes = 0;
  current->memory_range(&base, &bytes, address);
  MemoryTicket ticket{.address = address, .exported = true};
  ticket.offset = static_cast<std::byte*>(address) - static_cast<std::byte*>(base);
  current->ipc_export_memory(&ticket.handle, base);
  return ticket;
}

std::shared_ptr<std::byte> import_memory(const Context* context, const MemoryTicket& ticket) {
  if (!ticket.exported) return {std::shared_ptr<void>(), static_cast<std::byte*>(ticket.address)};
  void* base = nullptr;
  {
    const auto lock = lock_mappings();
    cuda::Current(*context)->ipc_open_memory(&base, ticket.handle, cuda::ipc_lazy_peer_access);
  }
  const auto mapping = std::make_shared<detail::Resource>(*context, base, close_mapping);
  return {mapping, static_cast<std::byte*>(base) + ticket.offset};
}

SharedEvent make_event(const Context& context, bool exportable) {
  if (!exportable) return std::make_shared<Event>(context);
  cuda::Handle event = nullptr;
  cuda::Current(context)->event_create(&event,
                                       cuda::event_interprocess | cuda::event_disable_timing);
  return adopt(context, event);
}

EventTicket export_event(const SharedEvent& event, bool other_process) {
  if (!other_process) return {.address = &event};
  EventTicket ticket;
  cuda::Current(event->context())->ipc_export_event(&ticket.handle, event->native());
  return ticket;
}

SharedEvent import_event(const Context& context, const EventTicket& ticket) {
  if (ticket.address != nullptr) return *ticket.address;
  cuda::Handle event = nullptr;
  const auto lock = lock_mappings();
  cuda::Current(context)->ipc_open_event(&event, ticket.handle);
  return adopt(context, event);
}

}  // namespace ferry

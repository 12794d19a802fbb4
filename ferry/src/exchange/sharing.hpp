#pragma once

#include <cstddef>
#include <memory>

#include "cuda/abi.hpp"
#include "ferry/stream.hpp"

namespace ferry {

// Handing memory and events to another endpoint: by address inside a process, by CUDA IPC outside.

struct MemoryTicket {
  void* address = nullptr;
  bool exported = false;
  cuda::IpcHandle handle{};
  std::size_t offset = 0;
};

/// Throws if the memory is not of a kind that CUDA IPC can share.
MemoryTicket export_memory(const Context& context, void* address);

/// `context` is needed only for an exported ticket, whose mapping lasts as long as the result.
std::shared_ptr<std::byte> import_memory(const Context* context, const MemoryTicket& ticket);

using SharedEvent = std::shared_ptr<const Event>;

struct EventTicket {
  const SharedEvent* address = nullptr;
  cuda::IpcHandle handle{};
};

SharedEvent make_event(const Context& context, bool exportable);

/// `event` must stay where it is until the ticket has been imported.
EventTicket export_event(const SharedEvent& event, bool other_process);
SharedEvent import_event(const Context& context, const EventTicket& ticket);

}  // namespace ferry

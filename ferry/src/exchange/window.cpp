#include "ferry/window.hpp"

#include <map>

#include "core/archive.hpp"
#include "exchange/network.hpp"
#include "exchange/sharing.hpp"

namespace ferry {

struct Window::State {
  explicit State(std::shared_ptr<Network> owner) : network(std::move(owner)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    network->retire(network->ranks.size() > 1, [&] { views.clear(); });
  }

  [[nodiscard]] MemoryTicket ticket(int owner, void* buffer) const {
    for (int other = 0; buffer != nullptr && other < network->routing.size(); ++other) {
      if (network->routing.route(owner, other) == Transport::ipc) {
        return export_memory(network->engines(owner)->context, buffer);
      }
    }
    return {.address = buffer};
  }

  void open(int owner, const MemoryTicket& offered) {
    for (int viewer = network->first_local; network->is_local(viewer); ++viewer) {
      if (!network->routing.addressable(viewer, owner)) continue;
      const bool ipc = network->routing.route(viewer, owner) == Transport::ipc;
      views[{viewer, owner}] = ipc ? import_memory(&network->engines(viewer)->context, offered)
                                   : import_memory(nullptr, {.address = offered.address});
    }
  }

  std::shared_ptr<Network> network;
  std::map<std::pair<int, int>, std::shared_ptr<std::byte>> views;
};

Window::Window(const Fabric& fabric, const std::vector<void*>& buffers)
    : state_(std::make_unique<State>(fabric.network())) {
  const Communicator& ranks = fabric.communicator();
  std::string tickets;
  ranks.together([&] {
    state_->network->require_one_each(buffers.size(), "buffers");
    int owner = fabric.first_local();
    for (void* buffer : buffers) put(tickets, state_->ticket(owner++, buffer));
  });
  const std::vector<std::string> offered = ranks.all_gather(tickets);
  ranks.together([&] {
    int owner = 0;
    for (const std::string& message : offered) {
      for (Reader reader(message); !reader.empty();) {
        state_->open(owner++, reader.next<MemoryTicket>());
      }
    }
  });
}

Window::Window(Window&&) noexcept = default;
Window& Window::operator=(Window&&) noexcept = default;
Window::~Window() = default;

void* Window::pointer(int viewer, int owner) const {
  std::ignore = state_->network->site(owner);
  if (!state_->network->is_local(viewer)) {
    fail(Failure::invalid_argument, "endpoint ", viewer, " is not this rank's");
  }
  const auto view = state_->views.find({viewer, owner});
  return view != state_->views.end() ? view->second.get() : nullptr;
}

}  // namespace ferry

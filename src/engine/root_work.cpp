#include "engine/root_work.hpp"

#include <chrono>
#include <future>

#include "base/error.hpp"

namespace sonotile::core {

void on_root(const ferry::Communicator& ranks, const std::function<void()>& work) {
  if (ranks.size() == 1) {
    work();
    return;
  }
  constexpr std::chrono::milliseconds heartbeat{100};
  std::future<void> outcome;
  if (ranks.rank() == 0) outcome = std::async(std::launch::async, work);
  for (int busy = 1; busy != 0;) {
    busy = ranks.broadcast_value<int>(outcome.valid() &&
                                      outcome.wait_for(heartbeat) == std::future_status::timeout);
  }
  ranks.together([&] {
    if (outcome.valid()) outcome.get();
  });
}

void deliver(const ferry::Communicator& ranks, Index values, const std::function<void()>& write) {
  // Even compressed, fewer take well under a second, so the other ranks need not hear of them.
  constexpr Index many_values = Index{1} << 20;
  if (values >= many_values) {
    on_root(ranks, write);
  } else if (ranks.rank() == 0) {
    write();
  }
}

void diverge_together(const ferry::Communicator& ranks, const std::function<void()>& work) {
  std::string own;
  try {
    work();
  } catch (const Divergence& divergence) {
    own = divergence.what();
  }
  for (const std::string& message : ranks.all_gather(own)) {
    if (!message.empty()) throw Divergence("{}", message);
  }
}

}  // namespace sonotile::core

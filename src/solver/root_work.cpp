#include "solver/root_work.hpp"

#include <chrono>
#include <future>

#include "model/error.hpp"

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

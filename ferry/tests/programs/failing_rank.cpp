// A job that goes wrong in the way its argument names, while the other ranks wait in an exchange.

#include <csignal>
#include <thread>

#include "ferry/exchange.hpp"

namespace {

void misbehave(const ferry::Communicator& ranks, const std::string& way) {
  const bool last = ranks.rank() == ranks.size() - 1;
  if ((way == "throw" && last) || way == "all-throw") throw std::runtime_error("the disk is full");
  if (way == "die" && last) std::raise(SIGKILL);
  if (way == "stall" && last) std::this_thread::sleep_for(std::chrono::hours(1));
}

void run(const ferry::Communicator& ranks, const std::string& way) {
  const ferry::Fabric fabric(ranks, {std::nullopt});
  int sent = 0;
  int received = 0;
  const int next = (ranks.rank() + 1) % ranks.size();
  const int previous = (ranks.rank() + ranks.size() - 1) % ranks.size();
  ferry::Exchange ring(
      fabric, {{nullptr, {{next, &sent, sizeof sent}}, {{previous, &received, sizeof received}}}});
  ring.run();
  if (way == "stall") ranks.set_timeout(std::chrono::seconds(1));
  misbehave(ranks, way);
  ring.run();
  ranks.barrier();
}

}  // namespace

int main(int argc, char** argv) {
  const auto ranks = ferry::Communicator::world();
  try {
    run(ranks, argc > 1 ? argv[1] : "");
  } catch (const std::exception& error) {
    ranks.abort(std::string("stopped: ") + error.what(), 3);
  }
}

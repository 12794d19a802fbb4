// A job that goes wrong in the way its argument names, while the other ranks wait in an exchange.
// With a second argument, the exchange is between GPUs.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "ferry/exchange.hpp"
#include "ferry/memory.hpp"

namespace {

/// Stops every rank for longer than the timeout, while the others are waiting for this one.
void suspend(const std::vector<pid_t>& processes) {
  std::string all;
  for (const pid_t process : processes) all += ' ' + std::to_string(process);
  const std::string script = "sleep 0.1; kill -STOP" + all + "; sleep 2.5; kill -CONT" + all;
  // NOLINTNEXTLINE(bugprone-command-processor): the script holds only the ranks' process numbers
  if (std::system(script.c_str()) != 0) throw std::runtime_error("the ranks were not suspended");
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

void misbehave(const ferry::Communicator& ranks, const std::string& way) {
  const bool last = ranks.rank() == ranks.size() - 1;
  if (way == "suspend") {
    const std::vector<pid_t> processes = ranks.all_gather_value(getpid());
    ranks.set_timeout(std::chrono::seconds(2));
    if (last) suspend(processes);
  }
  if ((way == "throw" && last) || way == "all-throw") throw std::runtime_error("the disk is full");
  if (way == "die" && last) std::raise(SIGKILL);
  if (way == "stall" && last) std::this_thread::sleep_for(std::chrono::hours(1));
}

void run(const ferry::Communicator& ranks, const std::string& way, bool on_gpus) {
  std::optional<ferry::Context> context;
  std::optional<ferry::Stream> stream;
  ferry::DeviceBuffer device;
  std::array<std::byte, 8> host{};
  if (on_gpus) {
    const auto driver = ferry::Driver::load();
    stream.emplace(context.emplace(driver, ranks.rank() % driver.device_count()));
    device = ferry::DeviceBuffer(*context, host.size());
  }
  std::byte* data = on_gpus ? device.data() : host.data();
  const ferry::Fabric fabric(ranks, {context});
  const int next = (ranks.rank() + 1) % ranks.size();
  const int previous = (ranks.rank() + ranks.size() - 1) % ranks.size();
  ferry::Exchange ring(
      fabric, {{stream ? &*stream : nullptr, {{next, data, 4}}, {{previous, data + 4, 4}}}});
  // Freeing this waits for every stream, so it hangs if one is still waiting for the failed rank.
  const auto freed_first = on_gpus ? ferry::DeviceBuffer(*context, 1) : ferry::DeviceBuffer();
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
    run(ranks, argc > 1 ? argv[1] : "", argc > 2);
  } catch (const std::exception& error) {
    ranks.abort(std::string("stopped: ") + error.what(), 3);
  }
}

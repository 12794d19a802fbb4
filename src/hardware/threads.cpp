#include "hardware/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace sonotile::core {
namespace {

int online_processors() {
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

int processors_allowed_to(pid_t process) {
  cpu_set_t mask;
  return sched_getaffinity(process, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                             : online_processors();
}

int thread_count(const HardwareRequest& options, int ranks_on_node) {
  const int online = online_processors();
  // Far more threads than processors only cost memory.
  if (options.threads) return std::min(*options.threads, std::max(16, 4 * online));
  return std::clamp(online / ranks_on_node, 1, processors_allowed_to(0));
}

}  // namespace sonotile::core

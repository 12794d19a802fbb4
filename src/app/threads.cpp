#include "app/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <ferry/launcher.hpp>
#include <thread>

#include "app/rank_process.hpp"
#include "model/text.hpp"

namespace sonotile::core {
namespace {

int online_processors() {
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

/// Process 0 is this one.
int processors_allowed_to(pid_t process) {
  cpu_set_t mask;
  return sched_getaffinity(process, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                             : online_processors();
}

}  // namespace

int thread_count(const Options& options, int ranks_on_node) {
  const int online = online_processors();
  // Far more threads than processors only cost memory.
  if (options.threads) return std::min(*options.threads, std::max(16, 4 * online));
  return std::clamp(online / ranks_on_node, 1, processors_allowed_to(0));
}

std::optional<std::string> binding_warning(const Options& options) {
  const ferry::Launcher launcher = ferry::detect_launcher();
  if (launcher.name != "Open MPI") return std::nullopt;
  const int own = processors_allowed_to(0);
  // The launcher itself is confined only by the scheduler, so it has the job's processors.
  const int of_job = processors_allowed_to(find_ancestors().value_or(Ancestors{}).launcher);
  if (options.threads.value_or(INT_MAX) <= own ||
      2 * own * launcher.local_size.value_or(1) > of_job)
    return std::nullopt;
  return formatted(
      "mpirun has bound this rank to {} of the job's {} processors on its node, and leaves others "
      "idle; give mpirun --bind-to none",
      own, of_job);
}

}  // namespace sonotile::core

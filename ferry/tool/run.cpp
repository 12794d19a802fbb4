#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "core/text.hpp"
#include "ferry/launcher.hpp"
#include "ferry/placement.hpp"
#include "subcommands.hpp"
#include "survey.hpp"

namespace ferry::tool {
namespace {

// As a shell reports them.
constexpr int cannot_execute = 126;
constexpr int not_found = 127;

/// MPI starts once in a process and that is the command's right, so the other ranks cannot be
/// asked. They are taken to see the same GPUs, which is harmless if each sees only its own.
void give_gpu(const std::vector<DeviceInfo>& devices, const DeviceInfo& chosen, bool keep_peers) {
  std::vector<std::string> visible{chosen.uuid};
  for (const DeviceInfo& other : devices) {
    if (keep_peers && &other != &chosen) visible.push_back(other.uuid);
  }
  setenv("CUDA_VISIBLE_DEVICES", join(visible, ",").c_str(), 1);
}

/// A driver may show a process only the first of the MIG instances in CUDA_VISIBLE_DEVICES, so they
/// are dealt out as they are written, before it starts. False if the list has none.
bool give_mig_instance(int local_rank) {
  const auto entries = split(process_environment()("CUDA_VISIBLE_DEVICES").value_or(""), ',');
  if (std::ranges::none_of(entries, [](auto& entry) { return entry.starts_with("MIG-"); })) {
    return false;
  }
  setenv("CUDA_VISIBLE_DEVICES", entries[local_rank % entries.size()].c_str(), 1);
  return true;
}

}  // namespace

int run_placed(const RunOptions& options, std::vector<std::string> command) {
  const Launcher launcher = detect_launcher();
  // Where a launcher gives no local rank, the global one still spreads neighbours over the GPUs.
  const int local_rank = launcher.local_rank.value_or(launcher.rank.value_or(0));
  setenv("FERRY_LOCAL_RANK", text(local_rank).c_str(), 1);
  const bool has_instance = give_mig_instance(local_rank);
  const Survey survey;
  if (!survey.devices.empty()) {
    const DeviceInfo& chosen = survey.devices[local_rank % survey.devices.size()];
    if (!has_instance) give_gpu(survey.devices, chosen, options.keep_peers);
    if (!chosen.network_adapter.empty()) setenv("FERRY_ADAPTER", chosen.network_adapter.c_str(), 1);
    if (!options.no_bind) bind_near(chosen);
  } else if (options.require_gpu) {
    fail(Failure::unavailable, survey.obstacle);
  } else if (local_rank == 0) {
    fmt::print(stderr, "ferry: running without a GPU: {}\n", survey.obstacle);
  }
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](auto& w) { return w.data(); });
  execvp(words[0], words.data());
  const int error = errno;
  fmt::print(stderr, "ferry: cannot run {}: {}\n", command[0], system_message(error));
  return error == ENOENT ? not_found : cannot_execute;
}

}  // namespace ferry::tool

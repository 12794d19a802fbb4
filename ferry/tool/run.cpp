#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "arguments.hpp"
#include "core/text.hpp"
#include "ferry/launcher.hpp"
#include "ferry/placement.hpp"
#include "survey.hpp"

namespace ferry::tool {
namespace {

// As a shell reports them.
constexpr int cannot_execute = 126;
constexpr int not_found = 127;

/// MPI starts once in a process and that is the command's right, so the other ranks cannot be
/// asked. They are taken to see the same GPUs, which is harmless if each sees only its own.
void give_gpu(const std::vector<DeviceInfo>& devices, int local_rank, const Arguments& arguments) {
  const DeviceInfo& chosen = devices[local_rank % devices.size()];
  std::vector<std::string> visible{chosen.uuid};
  for (const DeviceInfo& other : devices) {
    if (arguments.has("keep-peers") && &other != &chosen) visible.push_back(other.uuid);
  }
  setenv("CUDA_VISIBLE_DEVICES", join(visible, ",").c_str(), 1);
  if (!chosen.network_adapter.empty()) setenv("FERRY_ADAPTER", chosen.network_adapter.c_str(), 1);
  if (!arguments.has("no-bind")) bind_near(chosen);
}

int run_placed(const Arguments& arguments) {
  const int local_rank = detect_launcher().local_rank.value_or(0);
  setenv("FERRY_LOCAL_RANK", text(local_rank).c_str(), 1);
  const Survey survey;
  if (!survey.devices.empty()) {
    give_gpu(survey.devices, local_rank, arguments);
  } else if (arguments.has("require-gpu")) {
    fail(Failure::unavailable, survey.obstacle);
  } else if (local_rank == 0) {
    fmt::print(stderr, "ferry: running without a GPU: {}\n", survey.obstacle);
  }
  std::vector<std::string> command = arguments.command();
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](auto& w) { return w.data(); });
  execvp(words[0], words.data());
  const int error = errno;
  fmt::print(stderr, "ferry: cannot run {}: {}\n", command[0], system_message(error));
  return error == ENOENT ? not_found : cannot_execute;
}

}  // namespace

Subcommand run_command() {
  return {"run",
          "Give this rank its GPU and the CPUs near it, then run any program",
          true,
          {{"keep-peers", nullptr, "leave the other GPUs visible, after this rank's own"},
           {"no-bind", nullptr, "leave the CPU mask alone"},
           {"require-gpu", nullptr, "fail if there is no GPU"}},
          run_placed};
}

}  // namespace ferry::tool

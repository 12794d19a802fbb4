#include "exchange/nccl.hpp"

#include <algorithm>
#include <thread>

#include "core/running_time.hpp"
#include "core/text.hpp"
#include "cuda/api.hpp"
#include "ferry/launcher.hpp"
#include "ranks/member.hpp"

namespace ferry {

SharedLibrary load_nccl() {
  const auto chosen = process_environment()("FERRY_NCCL_LIBRARY");
  try {
    return SharedLibrary(
        chosen ? std::vector{*chosen}
               : std::vector<std::string>{"libnccl.so.2", "/usr/local/cuda/lib64/libnccl.so.2"},
        {.resident = true});
  } catch (const Error& error) {
    fail(Failure::unavailable, "no NCCL: ", error.what());
  }
}

Nccl::Nccl(const Routing& routing, std::map<int, Context> contexts)
    : contexts_(std::move(contexts)) {
  for (int endpoint = 0; endpoint < routing.size(); ++endpoint) {
    if (routing.sites[endpoint].on_device()) ranks_.emplace(endpoint, ranks_.size());
  }
  for (const auto& [endpoint, context] : contexts_) {
    if (context.kind() != ContextKind::primary) {
      fail(Failure::unavailable, "NCCL works only in a device's primary context");
    }
  }
}

Nccl::~Nccl() {
  // After a barrier nothing is in flight, and after a failure this is what ends NCCL's kernels.
  for (const auto& [endpoint, comm] : comms_) {
    const cuda::Current current(contexts_.at(endpoint));
    if (comm != nullptr) abort_(comm);
  }
}

void Nccl::connect(const Communicator& ranks, int root) {
  using namespace std::chrono_literals;
  UniqueId id{};
  ranks.together([&] {
    if (ranks.rank() == root) check(unique_id_(&id));
  });
  id = ranks.broadcast_value(id, root);
  ranks.together([&] {
    group([&] {
      for (const auto& [endpoint, context] : contexts_) {
        const cuda::Current current(context);
        nccl::Config config;
        check(initialise_(&comms_[endpoint], static_cast<int>(ranks_.size()), id,
                          ranks_.at(endpoint), &config));
      }
    });
    // Half the limit, so that ranks that have failed already are still waiting to agree.
    const auto limit = ranks.member().timeout / 2;
    RunningTime running;
    while (!idle()) {
      if (running.elapsed() > limit) fail(Failure::timeout, "NCCL did not start");
      std::this_thread::sleep_for(1ms);
    }
  });
}

void Nccl::greet(const Communicator& ranks, const std::vector<Message>& messages) const {
  using namespace std::chrono_literals;
  ranks.together([&] { submit(messages); });
  // The ranks confer as they wait, since one whose peer has failed would never hear of it.
  RunningTime running;
  for (bool arrived = false; std::ranges::min(ranks.all_gather_value(arrived ? 1 : 0)) == 0;) {
    std::this_thread::sleep_for(1ms);
    ranks.together([&] {
      arrived = idle() && std::ranges::all_of(messages, [](const Message& message) {
                  return message.stream->done();
                });
      if (!arrived && running.elapsed() > ranks.member().timeout / 2)
        fail(Failure::timeout, "NCCL's first messages did not arrive");
    });
  }
}

void Nccl::submit(const std::vector<Message>& messages) const {
  group([&] {
    for (const auto& [local, peer, sending, data, bytes, stream] : messages) {
      const cuda::Current current(contexts_.at(local));
      const Handle comm = comms_.at(local);
      check(sending
                ? send_(data, bytes, nccl::type_byte, ranks_.at(peer), comm, stream->native())
                : receive_(data, bytes, nccl::type_byte, ranks_.at(peer), comm, stream->native()));
    }
  });
}

bool Nccl::idle() const {
  return std::ranges::all_of(comms_, [&](const auto& entry) {
    Result state = nccl::success;
    check(state_(entry.second, &state));
    check(state);
    return state == nccl::success;
  });
}

void Nccl::group(const std::function<void()>& calls) const {
  if (contexts_.empty()) return;
  // NCCL sets the device as it pleases; the caller's context comes back when this one is popped.
  const auto current = cuda::Current::for_library(contexts_.begin()->second);
  check(group_start_());
  try {
    calls();
  } catch (...) {
    group_end_();
    throw;
  }
  check(group_end_());
}

void Nccl::check(Result result) const {
  if (result == nccl::success || result == nccl::in_progress) return;
  const std::string detail = join(split(last_error_(nullptr), '\n'), " ");
  fail(Failure::communication, "NCCL: ", detail.empty() ? error_string_(result) : detail);
}

}  // namespace ferry

#include "exchange/probe.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/running_time.hpp"
#include "core/text.hpp"
#include "exchange/exchange_state.hpp"

namespace ferry {
namespace {

constexpr std::size_t words = 1024;
constexpr std::size_t probe_bytes = words * sizeof(std::uint32_t);

std::uint32_t pattern(int from, int to, std::size_t word) {
  return static_cast<std::uint32_t>((word + 1) * 2654435761U) ^ (from * 65599U + to);
}

/// Every pair on a node has a path of its own, which may be broken by itself. A network is the
/// same for all, and connecting every pair over it would cost memory, so there one peer each does.
std::vector<std::pair<int, int>> pairs_to_check(const Routing& routing, Transport transport) {
  std::vector<std::pair<int, int>> pairs;
  for (int from = 0; from < routing.size(); ++from) {
    for (int step = 1; step < routing.size(); ++step) {
      const int to = (from + step) % routing.size();
      const bool device = routing.sites[from].on_device() || routing.sites[to].on_device();
      if (!device || routing.route(from, to) != transport) continue;
      pairs.emplace_back(from, to);
      if (transport != Transport::p2p && transport != Transport::ipc) break;
    }
  }
  return pairs;
}

/// One local endpoint's patterns: the sent ones, then the received ones.
class Sample {
 public:
  Sample(const Network& network, int endpoint, const std::vector<std::pair<int, int>>& pairs)
      : endpoint_(endpoint) {
    for (const auto& [from, to] : pairs) {
      if (from != endpoint) continue;
      plan_.sends.push_back({.peer = to, .bytes = probe_bytes});
      for (std::size_t word = 0; word < words; ++word) host_.push_back(pattern(from, to, word));
    }
    for (const auto& [from, to] : pairs) {
      if (to == endpoint) plan_.receives.push_back({.peer = from, .bytes = probe_bytes});
    }
    host_.resize(host_.size() + plan_.receives.size() * words);
    std::uint32_t* next = host_.data();
    if (const Engines* engines = network.engines(endpoint)) {
      stream_ = std::make_unique<Stream>(engines->context);
      device_ = DeviceBuffer(engines->context, host_.size() * sizeof(std::uint32_t));
      stream_->copy(device_.data(), host_.data(), device_.size());
      next = device_.as<std::uint32_t>();
    }
    plan_.stream = stream_.get();
    for (auto* blocks : {&plan_.sends, &plan_.receives}) {
      for (Block& block : *blocks) block.data = std::exchange(next, next + words);
    }
  }

  [[nodiscard]] const Plan& plan() const { return plan_; }

  [[nodiscard]] bool arrived() const { return !stream_ || stream_->done(); }

  void compare() {
    if (stream_) {
      stream_->copy(host_.data(), device_.data(), device_.size());
      stream_->synchronize();
    }
    std::size_t next = plan_.sends.size() * words;
    for (const Block& block : plan_.receives) {
      for (std::size_t word = 0; word < words; ++word) {
        if (host_[next++] == pattern(block.peer, endpoint_, word)) continue;
        fail(Failure::communication, "a test pattern from endpoint ", block.peer, " to ", endpoint_,
             " arrived damaged");
      }
    }
  }

 private:
  int endpoint_;
  std::vector<std::uint32_t> host_;
  std::unique_ptr<Stream> stream_;
  DeviceBuffer device_;
  Plan plan_;
};

/// A flag that never arrives would hold the streams for ever, so the probe lets go of them in time.
void await_flags(const Network& network, const Exchange::State& exchange,
                 const std::vector<Sample>& samples) {
  const auto limit = std::min<std::chrono::duration<double>>(std::chrono::seconds(20),
                                                             network.member().timeout / 2);
  const auto arrived = [&] { return std::ranges::all_of(samples, &Sample::arrived); };
  network.ranks.barrier();
  RunningTime running;
  network.member().wait("a test pattern", [&] { return arrived() || running.elapsed() > limit; });
  network.ranks.together([&] {
    if (arrived()) return;
    for (const Port& port : exchange.schedule().ports) release_flags(port);
    fail(Failure::communication, "a flag that one GPU raised did not reach another");
  });
}

/// An exchange that fails ends the job, so NCCL first has to show that it can connect.
void greet_by_nccl(Network& network, const std::vector<Plan>& plans) {
  std::vector<Nccl::Message> messages;
  for (int endpoint = network.first_local; const Plan& plan : plans) {
    for (const Block& block : plan.sends)
      messages.push_back({endpoint, block.peer, true, block.data, block.bytes, plan.stream});
    for (const Block& block : plan.receives)
      messages.push_back({endpoint, block.peer, false, block.data, block.bytes, plan.stream});
    ++endpoint;
  }
  try {
    network.nccl->greet(network.ranks, messages);
  } catch (const Error&) {
    // Its kernels must end before their buffers can be freed.
    network.nccl.reset();
    throw;
  }
}

}  // namespace

void probe(const std::shared_ptr<Network>& network, Transport transport) {
  const auto pairs = pairs_to_check(network->routing, transport);
  std::vector<Sample> samples;
  std::vector<Plan> plans;
  network->ranks.together([&] {
    for (int endpoint = network->first_local; network->is_local(endpoint); ++endpoint) {
      plans.push_back(samples.emplace_back(*network, endpoint, pairs).plan());
    }
  });
  if (transport == Transport::nccl) greet_by_nccl(*network, plans);
  {
    Exchange::State exchange(network, plans, Substitution::forbidden);
    exchange.start();
    exchange.finish();
    if (transport == Transport::ipc && network->uses_flags)
      await_flags(*network, exchange, samples);
  }
  network->ranks.together([&] {
    for (Sample& sample : samples) sample.compare();
  });
}

}  // namespace ferry

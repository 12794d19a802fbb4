#include <algorithm>
#include <chrono>
#include <deque>

#include "exchange/exchange_state.hpp"
#include "exchange/probe.hpp"
#include "ferry/reduction.hpp"

namespace ferry {

double time_routes(const std::shared_ptr<Network>& network, std::size_t bytes) {
  constexpr int samples = 5;
  constexpr int rounds = 4;
  const int size = network->routing.size();
  // Two blocks are packed as a halo is, so the time includes waiting for kernels, and for a turn
  // on a shared GPU.
  const auto halves = [&](int peer, std::byte* data) -> std::vector<Block> {
    return {{peer, data, bytes / 2}, {peer, data + bytes / 2, bytes - bytes / 2}};
  };
  std::deque<Stream> streams;
  std::deque<Scratch> buffers;
  std::vector<Plan> plans;
  network->ranks.together([&] {
    for (int endpoint = network->first_local; network->is_local(endpoint); ++endpoint) {
      const Engines* engines = network->engines(endpoint);
      std::byte* out = buffers.emplace_back(engines, bytes).data();
      std::byte* in = buffers.emplace_back(engines, bytes).data();
      plans.push_back({engines != nullptr ? &streams.emplace_back(engines->context) : nullptr,
                       halves((endpoint + 1) % size, out),
                       halves((endpoint + size - 1) % size, in)});
    }
  });
  Exchange::State ring(network, plans, Substitution::allowed);
  std::vector<double> seconds(samples);
  for (double& taken : seconds) {
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) {
      ring.start();
      ring.finish();
    }
    network->wait("a timed exchange", [&] { return std::ranges::all_of(streams, &Stream::done); });
    taken =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / rounds;
  }
  // The median of the slowest rank's times leaves out the first sample's connecting.
  all_reduce(network->ranks, seconds.data(), samples, NumberType::float64, Operation::maximum);
  std::ranges::sort(seconds);
  return seconds[samples / 2];
}

}  // namespace ferry

#include "bench/bench.hpp"
#include "core/text.hpp"
#include "ferry/exchange.hpp"
#include "specimen.hpp"

namespace ferry::tool {
namespace {

/// An endpoint that sends from one buffer and receives into another.
struct Player {
  Player(const std::optional<Context>& context, std::size_t bytes)
      : stream(context ? std::make_unique<Stream>(*context) : nullptr),
        out(context, context ? MemoryKind::device : MemoryKind::pageable, bytes),
        in(context, context ? MemoryKind::device : MemoryKind::pageable, bytes) {}

  std::unique_ptr<Stream> stream;
  Specimen out;
  Specimen in;
};

Exchange one_way(const Fabric& fabric, const std::vector<Player>& players, int from,
                 std::size_t bytes) {
  std::vector<Plan> plans;
  for (const Player& player : players) {
    const int me = fabric.first_local() + static_cast<int>(plans.size());
    Plan& plan = plans.emplace_back(Plan{player.stream.get(), {}, {}});
    if (me == from) plan.sends.push_back({1 - me, player.out.data(), bytes});
    if (me != from) plan.receives.push_back({1 - me, player.in.data(), bytes});
  }
  return {fabric, plans};
}

/// Between the two endpoints of the fabric; ranks that have neither only keep step.
void ping_pong(Bench& bench, const Fabric& fabric, const Endpoints& endpoints,
               const std::string& path) {
  std::vector<Player> players;
  for (const auto& context : endpoints) players.emplace_back(context, bench.sizes.back());
  for (const std::size_t bytes : bench.sizes) {
    int me = fabric.first_local();
    for (Player& player : players) {
      player.out.fill(bytes, 1 + me++);
      player.in.fill(bytes, 0);
    }
    Exchange there = one_way(fabric, players, 0, bytes);
    Exchange back = one_way(fabric, players, 1, bytes);
    const auto settle = [&] {
      for (const Player& player : players) {
        if (player.stream) fabric.synchronize(*player.stream);
      }
    };
    const auto round_trip = [&] {
      there.run();
      back.run();
    };
    bench.measure("transport", path, bytes, {round_trip, settle, nullptr, 2});
    fabric.communicator().together([&] {
      int peer = 1 - fabric.first_local();
      for (Player& player : players) player.in.verify(bytes, 1 + peer--, path);
    });
  }
}

void attempt(Bench& bench, const Communicator& ranks, const Endpoints& endpoints,
             Transport transport, const char* memory, PairTrial trial) {
  const std::string path = text(to_string(transport), ", ", memory);
  std::optional<Fabric> fabric;
  try {
    fabric.emplace(ranks, endpoints, FabricOptions{transport});
  } catch (const Error& error) {
    if (error.failure() != Failure::unavailable) throw;
    bench.skipped.push_back({path, error.what()});
    return;
  }
  trial(bench, *fabric, endpoints, path);
  if (fabric->shares_gpu()) {
    bench.notes.push_back(
        text(path, ": both ends share one GPU, so this is no measure of a link between two."));
  }
}

Endpoints pair_in_process(const Context& first) {
  const int next = (first.device().ordinal + 1) % first.driver().device_count();
  return {first, Context(first.driver(), next)};
}

}  // namespace

bool both_have_gpus(const Bench& bench, const Communicator& ranks, int peer) {
  const std::vector<int> has_gpu = ranks.all_gather_value(bench.context ? 1 : 0);
  return has_gpu[0] != 0 && has_gpu[peer] != 0;
}

void over_transports(Bench& bench, const Communicator& ranks, int peer, bool on_devices,
                     PairTrial trial) {
  using enum Transport;
  const char* memory = on_devices ? "device" : "host";
  const std::optional<Context> context = on_devices ? bench.context : std::nullopt;
  const auto pair = [&] { return context ? pair_in_process(*context) : Endpoints(2); };
  ranks.together([&] {
    if (ranks.rank() == 0) attempt(bench, Communicator::self(), pair(), p2p, memory, trial);
  });
  const bool takes_part = ranks.rank() == 0 || ranks.rank() == peer;
  const Endpoints mine = ranks.size() == 1 ? pair() : Endpoints(takes_part ? 1 : 0, context);
  for (const Transport transport : {ipc, mpi, nccl, staged}) {
    if (on_devices || transport == mpi || transport == staged)
      attempt(bench, ranks, mine, transport, memory, trial);
  }
}

void bench_transports(Bench& bench, const Communicator& ranks, int peer) {
  bench.notes.push_back(
      text("A transport's time is half a round trip between ",
           ranks.size() == 1 ? "two endpoints of one process." : text("ranks 0 and ", peer, '.')));
  over_transports(bench, ranks, peer, false, ping_pong);
  if (both_have_gpus(bench, ranks, peer)) {
    over_transports(bench, ranks, peer, true, ping_pong);
  } else {
    bench.skipped.push_back({"transports of device memory", "both ends need a GPU"});
  }
}

}  // namespace ferry::tool

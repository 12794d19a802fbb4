#include "bench/bench.hpp"
#include "core/text.hpp"
#include "ferry/exchange.hpp"
#include "specimen.hpp"

namespace ferry::tool {
namespace {

using Endpoints = std::vector<std::optional<Context>>;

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
             Transport transport, const char* memory) {
  const std::string path = text(to_string(transport), ", ", memory);
  std::optional<Fabric> fabric;
  try {
    fabric.emplace(ranks, endpoints, FabricOptions{transport});
  } catch (const Error& error) {
    if (error.failure() != Failure::unavailable) throw;
    bench.skipped.push_back({path, error.what()});
    return;
  }
  ping_pong(bench, *fabric, endpoints, path);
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

void bench_transports(Bench& bench, const Communicator& ranks, int peer) {
  const bool alone = ranks.size() == 1;
  const std::size_t mine = alone ? 2 : ranks.rank() == 0 || ranks.rank() == peer ? 1 : 0;
  const std::vector<int> has_gpu = ranks.all_gather_value(bench.context ? 1 : 0);
  bench.notes.push_back(
      text("A transport's time is half a round trip between ",
           alone ? "two endpoints of one process." : text("ranks 0 and ", peer, '.')));

  ranks.together([&] {
    if (ranks.rank() != 0) return;
    attempt(bench, Communicator::self(), Endpoints(2), Transport::p2p, "host");
    if (!bench.context) return;
    attempt(bench, Communicator::self(), pair_in_process(*bench.context), Transport::p2p, "device");
  });
  for (const Transport transport : {Transport::mpi, Transport::staged}) {
    attempt(bench, ranks, Endpoints(mine), transport, "host");
  }
  if (has_gpu[0] == 0 || has_gpu[peer] == 0) {
    bench.skipped.push_back({"transports of device memory", "both ends need a GPU"});
    return;
  }
  const Endpoints devices =
      alone ? pair_in_process(bench.context.value()) : Endpoints(mine, bench.context);
  for (const auto transport :
       {Transport::ipc, Transport::mpi, Transport::nccl, Transport::staged}) {
    attempt(bench, ranks, devices, transport, "device");
  }
}

}  // namespace ferry::tool

#include "ferry/exchange.hpp"

#include <algorithm>

#include "ferry/window.hpp"
#include "support/endpoints.hpp"

namespace ferry::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

/// Between each pair go four blocks: strided or contiguous at either end.
class AllToAll {
 public:
  static constexpr std::size_t run = 1001;
  static constexpr std::size_t runs = 11;
  static constexpr std::size_t area = 1100 * runs;
  static constexpr int kinds = 4;

  AllToAll(const Fabric& fabric, const Endpoints& contexts, bool pack)
      : fabric_(fabric), sites_(sites_of(contexts)), bytes_(area * kinds * fabric.size()) {
    std::vector<Plan> plans;
    for (Site& site : sites_) {
      sent_.push_back(site.allocate(bytes_));
      received_.push_back(site.allocate(bytes_));
      Plan& plan = plans.emplace_back(Plan{site.stream(), {}, {}, {}, pack});
      for (int block = 0; block < kinds * fabric.size(); ++block) {
        const int peer = block / kinds;
        plan.sends.push_back({peer, sent_.back() + block * area, run, runs, source_pitch(block)});
        plan.receives.push_back({peer, received_.back() + block * area, run, runs, pitch(block)});
        plan.sends.push_back({peer, nullptr, 0});
      }
    }
    exchange_.emplace(fabric, plans);
  }

  void start(int round) {
    for (int i = 0; i < fabric_.local_count(); ++i) {
      sites_[i].store(sent_[i], contents(fabric_.first_local() + i, round));
      sites_[i].store(received_[i], Bytes(bytes_, 0));
    }
    exchange_->start();
  }

  void finish_and_check(int round) {
    exchange_->finish();
    for (int i = 0; i < fabric_.local_count(); ++i) {
      // Overwriting what was sent is allowed now, and must not reach the peers.
      sites_[i].store(sent_[i], Bytes(bytes_, 0));
      const int me = fabric_.first_local() + i;
      EXPECT_TRUE(sites_[i].load(received_[i], bytes_) == expected(me, round))
          << "endpoint " << me << ", round " << round;
    }
  }

  [[nodiscard]] std::vector<Transport> transports() const { return exchange_->transports(); }

 private:
  static std::size_t source_pitch(int block) { return block % 2 == 0 ? run : 1100; }
  static std::size_t pitch(int block) { return block % kinds < 2 ? run : 1037; }

  [[nodiscard]] Bytes contents(int endpoint, int round) const {
    return pattern(bytes_, endpoint * 100 + round);
  }

  [[nodiscard]] Bytes expected(int me, int round) const {
    Bytes result(bytes_, 0);
    for (int peer = 0; peer < fabric_.size(); ++peer) {
      const Bytes theirs = contents(peer, round);
      for (int kind = 0; kind < kinds; ++kind) {
        for (std::size_t r = 0; r < runs; ++r) {
          std::copy_n(&theirs[(me * kinds + kind) * area + r * source_pitch(kind)], run,
                      &result[(peer * kinds + kind) * area + r * pitch(kind)]);
        }
      }
    }
    return result;
  }

  Fabric fabric_;
  std::vector<Site> sites_;
  std::size_t bytes_;
  std::vector<std::byte*> sent_;
  std::vector<std::byte*> received_;
  std::optional<Exchange> exchange_;
};

/// Two exchanges at once, one of them packed, finished in different orders, in chunks that cut runs
/// apart or join them.
void check_exchanges(const Communicator& ranks, const Endpoints& contexts, Transport transport,
                     std::size_t chunk_bytes = 2500) {
  const Fabric fabric(ranks, contexts, {transport, chunk_bytes});
  AllToAll first(fabric, contexts, false);
  AllToAll second(fabric, contexts, true);
  for (int round = 0; round < 6; round += 2) {
    first.start(round);
    second.start(round + 1);
    if (ranks.rank() % 2 == 0) first.finish_and_check(round);
    second.finish_and_check(round + 1);
    if (ranks.rank() % 2 == 1) first.finish_and_check(round);
  }
  if (transport != Transport::automatic && fabric.size() > 1) {
    EXPECT_THAT(first.transports(), Contains(transport));
  }
}

/// Each endpoint's kernel writes into its slot of every other's buffer.
void check_window(const Communicator& ranks, const Endpoints& contexts) {
  constexpr std::size_t words = 300;
  const Fabric fabric(ranks, contexts);
  std::vector<Site> sites = sites_of(contexts);
  std::vector<void*> buffers;
  std::vector<SignalPlan> plans;
  for (Site& site : sites) {
    buffers.push_back(site.allocate((fabric.size() * words + 64) * 4) + 256);
    SignalPlan& plan = plans.emplace_back(SignalPlan{site.stream(), {}});
    const int me = fabric.first_local() + static_cast<int>(plans.size()) - 1;
    for (int peer = 0; peer < fabric.size(); ++peer) {
      if (fabric.addressable(me, peer)) plan.peers.push_back(peer);
    }
  }
  if (ranks.node_count() == 1) {
    EXPECT_TRUE(fabric.all_addressable());
  }
  const Window window(fabric, buffers);
  Signal signal(fabric, plans);
  for (unsigned round = 0; round < 3; ++round) {
    for (int i = 0; i < fabric.local_count(); ++i) {
      const int me = fabric.first_local() + i;
      const Kernel ramp = load_ramp(*contexts[i]);
      for (const int peer : plans[i].peers) {
        auto* slot = static_cast<unsigned*>(window.pointer(me, peer)) + me * words;
        ramp(*sites[i].stream(), {{3}, {128}}, slot, 1000 * me + round, unsigned{words - 1});
        sites[i].stream()->fill32(slot + words - 1, 1000 * me + round + words - 1, 1);
      }
    }
    signal.barrier();
    for (int i = 0; i < fabric.local_count(); ++i) {
      for (const int peer : plans[i].peers) {
        std::array<unsigned, words> slot{};
        const auto* mine = static_cast<std::byte*>(buffers[i]) + peer * sizeof slot;
        std::memcpy(slot.data(), sites[i].load(mine, sizeof slot).data(), sizeof slot);
        EXPECT_EQ(slot.front(), 1000 * peer + round);
        EXPECT_EQ(slot.back(), 1000 * peer + round + words - 1);
      }
    }
    signal.barrier();
  }
}

TEST(HostExchange, WorksOnEveryRoute) {
  const Endpoints hosts(1 + (world().rank() + 1) % 2);
  check_exchanges(world(), hosts, Transport::automatic);
  check_exchanges(world(), hosts, Transport::staged, 700);
  check_exchanges(world(), hosts, world().size() > 1 ? Transport::mpi : Transport::p2p, 700);
}

TEST(HostExchange, WorksWithAThreadForEachEndpoint) {
  world().run_threads(2, [](const Communicator& ranks) {
    check_exchanges(ranks, Endpoints(1), Transport::automatic);
    check_exchanges(ranks, Endpoints(1), Transport::staged);
  });
}

TEST(HostExchange, ARankMayHaveNoEndpoint) {
  check_exchanges(world(), Endpoints(world().rank() == 1 ? 0 : 2), Transport::automatic);
}

TEST(HostExchange, PlansThatDisagreeFailOnAllRanks) {
  const Fabric fabric(world(), Endpoints(2));
  Bytes data(100);
  const auto plan = [&](const std::vector<Block>& sends, const std::vector<Block>& receives) {
    std::vector<Plan> plans(2);
    if (world().rank() == 0) plans[0].sends = sends;
    if (world().rank() == world().size() - 1) plans[1].receives = receives;
    return [=] { Exchange(fabric, plans); };
  };
  const int last = fabric.size() - 1;
  const auto invalid = Failure::invalid_argument;
  EXPECT_TRUE(fails(invalid, "no matching receive", plan({{last, data.data(), 8}}, {})));
  EXPECT_TRUE(fails(invalid, "no matching send", plan({}, {{0, data.data(), 8}})));
  EXPECT_TRUE(fails(invalid, "disagree", plan({{last, data.data(), 8}}, {{0, data.data(), 9}})));
  EXPECT_TRUE(fails(invalid, "disagree",
                    plan({{last, data.data(), 2, 4, 3}}, {{0, data.data(), 4, 2, 5}})));
  EXPECT_TRUE(fails(invalid, "pitch of only 3", plan({{last, data.data(), 4, 2, 3}}, {})));
  EXPECT_TRUE(fails(invalid, "no endpoint 99", plan({{99, data.data(), 8}}, {})));
  EXPECT_TRUE(fails(invalid, "no address", plan({{last, nullptr, 8}}, {})));
  EXPECT_TRUE(fails(invalid, "but gave 0 plans", [&] { Exchange(fabric, {}); }));
}

TEST(HostExchange, ADemandThatCannotBeMetGivesTheReason) {
  const auto demand = [](Transport transport) {
    return [=] { Fabric(world(), Endpoints(2), {transport}); };
  };
  EXPECT_TRUE(fails(Failure::unavailable, "device memory only", demand(Transport::nccl)));
  if (world().size() > 1) {
    EXPECT_TRUE(fails(Failure::unavailable, "different processes", demand(Transport::p2p)));
  } else {
    EXPECT_TRUE(fails(Failure::unavailable, "all endpoints are in one", demand(Transport::mpi)));
  }
}

TEST(HostExchange, AWindowIsOpenInsideAProcessOnly) {
  const Fabric fabric(world(), Endpoints(2));
  std::array<int, 2> values{};
  const Window window(fabric, {values.data(), &values[1]});
  const int first = fabric.first_local();
  EXPECT_EQ(window.pointer(first, first + 1), &values[1]);
  if (world().size() == 1) return;
  const int outside = (first + 2) % fabric.size();
  EXPECT_EQ(window.pointer(first, outside), nullptr);
  EXPECT_TRUE(fails(Failure::unavailable, "cannot signal",
                    [&] { Signal(fabric, {{nullptr, {outside}}, {}}); }));
}

TEST(DeviceExchange, AutoPrefersDirectCopies) {
  const Endpoints contexts = endpoints(world(), 2, Where::primary);
  check_exchanges(world(), contexts, Transport::automatic);
  const Fabric fabric(world(), contexts);
  EXPECT_EQ(fabric.transport(0, 1), Transport::p2p);
  for (int peer = 2; peer < fabric.size(); ++peer) {
    const bool near = world().node_of(fabric.rank_of(peer)) == 0;
    EXPECT_EQ(fabric.transport(0, peer) == Transport::ipc, near);
  }
}

TEST(DeviceExchange, StagedWorks) {
  check_exchanges(world(), endpoints(world(), 2, Where::primary), Transport::staged);
}

TEST(DeviceExchange, HostAndDeviceEndpointsMix) {
  check_exchanges(world(), endpoints(world(), 2, Where::mixed), Transport::automatic);
}

TEST(DeviceExchange, P2pWorksBetweenSeparateContexts) {
  const Communicator self = Communicator::self();
  check_exchanges(self, endpoints(self, 3, Where::isolated), Transport::p2p);
}

TEST(DeviceExchange, WorksWithAThreadForEachEndpoint) {
  world().run_threads(2, [](const Communicator& ranks) {
    const Endpoints contexts = endpoints(ranks, 1, Where::primary);
    check_exchanges(ranks, contexts, Transport::automatic);
    check_exchanges(ranks, contexts, Transport::staged);
    check_window(ranks, contexts);
  });
}

TEST(DeviceExchange, KernelsWriteIntoPeersMemory) {
  check_window(world(), endpoints(world(), 2, Where::primary));
}

TEST(DeviceExchange, KernelsWriteIntoASeparateContextsMemory) {
  const Communicator self = Communicator::self();
  check_window(self, endpoints(self, 2, Where::isolated));
}

TEST(DeviceExchange, HostMemoryAndForeignStreamsAreRefused) {
  const Endpoints contexts = endpoints(world(), 1, Where::primary);
  const Fabric fabric(world(), contexts);
  const Stream stream(*contexts[0]);
  Bytes host(8);
  EXPECT_TRUE(fails(Failure::invalid_argument, "needs a stream", [&] { Exchange(fabric, {{}}); }));
  EXPECT_TRUE(fails(Failure::invalid_argument, "is in host memory",
                    [&] { Exchange(fabric, {{&stream, {{0, host.data(), 8}}, {}}}); }));
}

TEST_F(Demanded, CarriesEveryKindOfBlock) { check_exchanges(world(), contexts, transport, 300); }

/// Samples differ all along it, so a size or an offset cut to 32 bits shows.
void check_large_message(const Endpoints& contexts, Transport transport) {
  constexpr std::size_t bytes = (std::size_t{1} << 31) + 12345;
  constexpr std::size_t sample = 4096;
  const Fabric fabric(world(), contexts, {transport});
  const int last = fabric.size() - 1;
  std::vector<Site> sites = sites_of(contexts);
  std::vector<Plan> plans(sites.size());
  for (std::size_t i = 0; i < sites.size(); ++i) plans[i].stream = sites[i].stream();
  std::vector<std::size_t> offsets{bytes - sample};
  for (std::size_t at = 0; at < bytes - 2 * sample; at += 99999999) offsets.push_back(at);
  std::byte* received = nullptr;
  if (world().rank() == 0) {
    std::byte* sent = sites.front().allocate(bytes);
    for (const std::size_t at : offsets) sites.front().store(sent + at, pattern(sample, at));
    plans.front().sends.push_back({last, sent, bytes});
  }
  if (world().rank() == fabric.rank_of(last)) {
    received = sites.back().allocate(bytes);
    plans.back().receives.push_back({0, received, bytes});
  }
  Exchange(fabric, plans).run();
  for (const std::size_t at : offsets) {
    if (received == nullptr) break;
    EXPECT_TRUE(sites.back().load(received + at, sample) == pattern(sample, at)) << at;
  }
}

using LargeDemanded = Demanded;

TEST_F(LargeDemanded, CarriesMoreThanTwoGibibytes) { check_large_message(contexts, transport); }

TEST(LargeHostExchange, CarriesMoreThanTwoGibibytes) {
  check_large_message(Endpoints(2), Transport::automatic);
}

int refuse() { return 1; }

TEST(Fallback, OneRanksBrokenIpcMovesAllRanksToStaging) {
  if (world().size() == 1 || world().node_count() > 1) GTEST_SKIP() << "needs ranks on one node";
  const Endpoints contexts = with_fault("cuIpcOpenMemHandle_v2", reinterpret_cast<void*>(refuse));
  const Fabric fabric(world(), contexts);
  EXPECT_THAT(fabric.transports(), ElementsAre(Transport::staged));
  EXPECT_EQ(fabric.fallbacks().at(0).transport, Transport::ipc);
  check_exchanges(world(), contexts, Transport::automatic);
  EXPECT_TRUE(fails(Failure::unavailable, "cuIpcOpenMemHandle",
                    [&] { Fabric(world(), contexts, {Transport::ipc}); }));
}

/// As when a switch drops peer writes: the mapping succeeds, and leads to other memory.
int map_elsewhere(void** address) {
  static std::array<std::byte, 1 << 16> elsewhere;
  *address = elsewhere.data();
  return 0;
}

TEST(Fallback, APathThatLosesDataIsCaughtByThePattern) {
  if (world().size() == 1 || world().node_count() > 1) GTEST_SKIP() << "needs ranks on one node";
  const Fabric fabric(world(),
                      with_fault("cuIpcOpenMemHandle_v2", reinterpret_cast<void*>(map_elsewhere)));
  EXPECT_THAT(fabric.transports(), ElementsAre(Transport::staged));
  EXPECT_THAT(fabric.fallbacks().at(0).reason, testing::HasSubstr("arrived damaged"));
}

TEST(Fallback, ABufferThatCannotBeExportedIsStaged) {
  if (world().size() == 1 || world().node_count() > 1) GTEST_SKIP() << "needs ranks on one node";
  const Endpoints contexts = endpoints(world(), 1, Where::primary);
  const Fabric fabric(world(), contexts);
  const Stream stream(*contexts[0]);
  const PinnedBuffer values(*contexts[0], 2 * sizeof(int));
  const int me = world().rank();
  const int previous = (me + world().size() - 1) % world().size();
  values.as<int>()[0] = me;
  Exchange ring(fabric, {{&stream,
                          {{(me + 1) % world().size(), values.as<int>(), sizeof(int)}},
                          {{previous, values.as<int>() + 1, sizeof(int)}}}});
  ring.run();
  fabric.synchronize(stream);
  EXPECT_EQ(values.as<int>()[1], previous);
  EXPECT_THAT(ring.transports(), ElementsAre(Transport::staged));
}

}  // namespace
}  // namespace ferry::test

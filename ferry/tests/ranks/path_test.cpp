// Which path an exchange takes, what steers that, and what a path allows.

#include <algorithm>

#include "cuda/abi.hpp"
#include "ferry/exchange.hpp"
#include "ferry/storage.hpp"
#include "support/endpoints.hpp"

namespace ferry::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

/// Each rank's one endpoint passes two blocks to the next.
struct Ring {
  static constexpr std::size_t bytes = 4000;

  Ring(Fabric owner, const Endpoints& contexts, std::byte* memory = nullptr, bool pack = true)
      : fabric(std::move(owner)),
        site(contexts.at(0)),
        out(site.allocate(bytes)),
        in(memory != nullptr ? memory : site.allocate(bytes)),
        exchange(fabric, {{site.stream(),
                           {{peer(1), out, 1000}, {peer(1), out + 1000, 3000}},
                           {{peer(-1), in, 1000}, {peer(-1), in + 1000, 3000}},
                           {},
                           pack}}) {}

  [[nodiscard]] int peer(int step) const {
    return (fabric.first_local() + fabric.size() + step) % fabric.size();
  }
  void fill(int round) { site.store(out, pattern(bytes, 100 * round + peer(0))); }
  void check(int round) const {
    EXPECT_TRUE(site.load(in, bytes) == pattern(bytes, 100 * round + peer(-1))) << round;
  }
  void run_and_check(int round) {
    fill(round);
    exchange.run();
    check(round);
  }

  Fabric fabric;
  Site site;
  std::byte* out;
  std::byte* in;
  Exchange exchange;
};

auto give_reason(const char* words) { return Each(Field(&Path::reason, HasSubstr(words))); }

/// Several ranks on one node, with one GPU endpoint each.
class Paths : public testing::Test {
 protected:
  void SetUp() override {
    if (world().size() == 1 || world().node_count() > 1) GTEST_SKIP() << "needs ranks on one node";
  }

  Endpoints contexts = endpoints(world(), 1, Where::primary);
};

/// Receives over ipc into memory that cannot be exported, and then frees it.
void check_stays_on_the_device(const Endpoints& contexts, void* memory) {
  for (const bool pack : {false, true}) {
    Ring ring(Fabric(world(), contexts, {Transport::ipc}), contexts,
              static_cast<std::byte*>(memory), pack);
    ring.run_and_check(pack ? 1 : 0);
    EXPECT_THAT(ring.exchange.transports(), ElementsAre(Transport::ipc));
    EXPECT_THAT(ring.exchange.paths(),
                give_reason(pack ? "ipc was demanded" : "a device buffer of ferry's own"));
  }
  call_driver(*contexts[0], "cuMemFree_v2", memory);
}

TEST_F(Paths, PoolMemoryStaysOnTheDevice) {
  const Stream stream(*contexts[0]);
  void* pooled = nullptr;
  call_driver(*contexts[0], "cuMemAllocAsync", &pooled, Ring::bytes, stream.native());
  stream.synchronize();
  check_stays_on_the_device(contexts, pooled);
}

TEST_F(Paths, ManagedMemoryStaysOnTheDevice) {
  constexpr unsigned attach_global = 1;
  void* managed = nullptr;
  call_driver(*contexts[0], "cuMemAllocManaged", &managed, Ring::bytes, attach_global);
  check_stays_on_the_device(contexts, managed);
}

TEST_F(Paths, EveryRankHearsOfOneRanksFallback) {
  const PinnedBuffer pinned(*contexts[0], Ring::bytes);
  const Fabric fabric(world(), contexts);
  Ring ring(fabric, contexts, world().rank() == 1 ? pinned.data() : nullptr, false);
  ring.run_and_check(0);
  for (const Path& path : ring.exchange.paths()) {
    EXPECT_EQ(path.transport, path.to == 1 ? Transport::staged : Transport::ipc);
    EXPECT_THAT(path.reason, HasSubstr(path.to == 1 ? "ipc cannot reach"
                                                    : "not p2p: they are in different processes"));
  }
  EXPECT_THAT(fabric.transports(), ElementsAre(Transport::ipc, Transport::staged));
  EXPECT_THAT(fabric.fallbacks(),
              ElementsAre(Field(&Fallback::reason, HasSubstr("from endpoint 0 to 1"))));
}

TEST_F(Paths, RankZerosVariableSteersAutoButNoDemand) {
  const Setting setting("FERRY_TRANSPORT", world().rank() == 0 ? "p2p,staged" : "");
  const Ring ring(Fabric(world(), contexts), contexts);
  EXPECT_THAT(ring.exchange.transports(), ElementsAre(Transport::staged));
  EXPECT_THAT(ring.exchange.paths(), give_reason("FERRY_TRANSPORT is p2p,staged; not p2p"));
  EXPECT_EQ(Fabric(world(), contexts, {Transport::ipc}).transport(0, 1), Transport::ipc);
  EXPECT_EQ(Fabric(world(), contexts, {.preference = "ipc"}).transport(0, 1), Transport::ipc);
  for (const char* wrong : {"ucx", "fastest:", "fastest:1K", "fastest:0", "ipc,auto"}) {
    EXPECT_TRUE(fails(Failure::invalid_argument, wrong,
                      [&] { Fabric(world(), contexts, {.preference = wrong}); }));
  }
}

TEST_F(Paths, AutoTakesTheTransportThatItTimedFastest) {
  Ring ring(Fabric(world(), contexts, {.preference = "fastest:4096"}), contexts);
  ring.run_and_check(0);
  const Path& path = ring.exchange.paths().at(0);
  const auto microseconds = [&](std::string_view name) {
    return std::stol(path.reason.substr(path.reason.find(std::string(name) + ' ') + name.size()));
  };
  ASSERT_THAT(path.reason,
              testing::ContainsRegex("the fastest for 4096 bytes .ipc .*staged [0-9]+ us"));
  EXPECT_LE(microseconds(to_string(path.transport)),
            std::min(microseconds("ipc"), microseconds("staged")));
}

TEST_F(Paths, OrderedOnTheDevicesARankQueuesStepsAhead) {
  const Setting setting("FERRY_IPC_ORDER", "device");
  for (const bool pack : {false, true}) {
    Ring ring(Fabric(world(), contexts), contexts, nullptr, pack);
    ASSERT_THAT(ring.exchange.paths(), give_reason("ordered on the devices"));
    ring.run_and_check(0);
    ring.fill(1);
    // The others begin only after rank 0's host has finished three rounds.
    if (world().rank() != 0) world().barrier();
    for (int round = 0; round < 3; ++round) ring.exchange.run();
    if (world().rank() == 0) world().barrier();
    for (int round = 0; round < 20; ++round) ring.exchange.run();
    ring.check(1);
  }
}

TEST_F(Paths, OnlyRanksThatShareAGpuAreOrderedByTheirHosts) {
  const Ring ring(Fabric(world(), contexts), contexts);
  EXPECT_THAT(ring.exchange.paths(),
              give_reason(ring.fabric.shares_gpu() ? "because ranks share a GPU"
                                                   : "ordered on the devices"));
}

int refuse_flags() { return cuda::not_supported; }
int lose_flags() { return cuda::success; }

TEST_F(Paths, ADriverWithoutFlagsLeavesTheOrderToTheHosts) {
  const Setting setting("FERRY_IPC_ORDER", "device");
  const Endpoints faulty =
      with_fault("cuStreamBatchMemOp_v2", reinterpret_cast<void*>(refuse_flags));
  Ring ring(Fabric(world(), faulty), faulty);
  ring.run_and_check(0);
  EXPECT_THAT(ring.exchange.transports(), ElementsAre(Transport::ipc));
  EXPECT_THAT(ring.exchange.paths(), give_reason("ordering on the devices failed"));
}

TEST(LostFlags, LeaveTheOrderToTheHosts) {
  const Setting setting("FERRY_IPC_ORDER", "device");
  const Endpoints faulty = with_fault("cuStreamBatchMemOp_v2", reinterpret_cast<void*>(lose_flags));
  Ring ring(Fabric(world(), faulty), faulty);
  ring.run_and_check(0);
  EXPECT_THAT(ring.exchange.paths(), give_reason("did not reach"));
}

/// Captures what `work` queues in the stream.
class CapturedGraph {
 public:
  CapturedGraph(const Stream& stream, const std::function<void()>& work) : stream_(stream) {
    void* graph = nullptr;
    call_driver(stream.context(), "cuStreamBeginCapture_v2", stream.native(), 0);
    work();
    call_driver(stream.context(), "cuStreamEndCapture", stream.native(), &graph);
    call_driver(stream.context(), "cuGraphInstantiateWithFlags", &instance_, graph, 0ULL);
    call_driver(stream.context(), "cuGraphDestroy", graph);
  }
  CapturedGraph(const CapturedGraph&) = delete;
  CapturedGraph& operator=(const CapturedGraph&) = delete;
  ~CapturedGraph() { call_driver(stream_.context(), "cuGraphExecDestroy", instance_); }

  void launch() const {
    call_driver(stream_.context(), "cuGraphLaunch", instance_, stream_.native());
  }

 private:
  const Stream& stream_;
  void* instance_ = nullptr;
};

/// Replays a graph of the exchange, and runs it in the ordinary way between the replays.
void check_replays(const Fabric& fabric, const Endpoints& contexts) {
  for (const bool pack : {false, true}) {
    Ring ring(fabric, contexts, nullptr, pack);
    ASSERT_EQ(ring.exchange.capture_obstacle(), "");
    const CapturedGraph graph(*ring.site.stream(), [&] { ring.exchange.run(); });
    for (int round = 0; round < 5; ++round) {
      ring.fill(round);
      round == 2 ? ring.exchange.run() : graph.launch();
      ring.check(round);
    }
  }
}

TEST(DeviceExchange, AGraphReplaysCopiesInsideARank) {
  const Endpoints contexts = endpoints(world(), 1, Where::primary);
  check_replays(Fabric(Communicator::self(), contexts), contexts);
}

TEST(DeviceExchange, AGraphRefusesAFileInPlainWords) {
  Site site(endpoints(world(), 1, Where::primary).front());
  const Stream& stream = *site.stream();
  File file(Storage(stream.context(), {StorageMode::staged}), "/dev/null", Access::update);
  std::byte* device = site.allocate(8);
  const CapturedGraph empty(stream, [&] {
    EXPECT_TRUE(
        fails(Failure::unavailable, "cannot capture", [&] { file.write(stream, device, {0, 8}); }));
    EXPECT_TRUE(fails(Failure::unavailable, "cannot capture",
                      [&] { file.start_write(stream, device, {0, 8}, FileOrder::in_stream); }));
  });
  file.write(stream, device, {0, 8});
}

TEST_F(Paths, AGraphReplaysIpcThatIsOrderedOnTheDevices) {
  const Setting setting("FERRY_IPC_ORDER", "device");
  check_replays(Fabric(world(), contexts), contexts);
}

TEST_F(Demanded, AGraphReplaysTheExchangeOrIsRefusedInPlainWords) {
  if (world().size() == 1) GTEST_SKIP() << "needs several ranks";
  const Setting setting("FERRY_IPC_ORDER", "host");
  const Fabric fabric(world(), contexts, {transport});
  if (transport == Transport::nccl) {
    check_replays(fabric, contexts);
    return;
  }
  Ring ring(fabric, contexts);
  EXPECT_THAT(ring.exchange.capture_obstacle(),
              HasSubstr("goes by " + std::string(to_string(transport))));
  const CapturedGraph empty(*ring.site.stream(), [&] {
    EXPECT_TRUE(fails(Failure::unavailable, "cannot capture", [&] { ring.exchange.start(); }));
  });
  ring.run_and_check(0);
}

}  // namespace
}  // namespace ferry::test

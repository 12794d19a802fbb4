#include <cstdlib>

#include "ferry/placement.hpp"
#include "support/support.hpp"

namespace ferry::test {
namespace {

using namespace std::chrono_literals;

std::string message(int from, int to) {
  const Bytes bytes = pattern(from == 1 ? 0 : 70001 * from + to + 1, from * 100 + to);
  return {bytes.begin(), bytes.end()};
}

void check_collectives(const Communicator& ranks) {
  const int me = ranks.rank();
  ranks.barrier();
  for (int root = 0; root < ranks.size(); ++root) {
    EXPECT_TRUE(ranks.broadcast(message(me, 0), root) == message(root, 0));
    const std::vector<int> mine(me, me);
    std::vector<int> expected;
    for (int rank = 0; me == root && rank < ranks.size(); ++rank) {
      expected.insert(expected.end(), rank, rank);
    }
    EXPECT_EQ(ranks.gather_values<int>(mine, root), expected);
  }
  std::vector<std::string> outgoing(ranks.size());
  for (int to = 0; to < ranks.size(); ++to) outgoing[to] = message(me, to);
  const auto incoming = ranks.all_to_all(outgoing);
  const auto squares = ranks.all_gather_value(me * me);
  for (int from = 0; from < ranks.size(); ++from) {
    EXPECT_TRUE(incoming.at(from) == message(from, me));
    EXPECT_EQ(squares.at(from), from * from);
  }
}

TEST(Ranks, TheWorldIsTheWholeLaunch) {
  const char* expected = std::getenv("FERRY_TEST_RANKS");
  EXPECT_EQ(world().size(), expected != nullptr ? std::stoi(expected) : 1);
  const char* nodes = std::getenv("FERRY_TEST_NODES");
  EXPECT_EQ(world().node_count(), nodes != nullptr ? std::stoi(nodes) : 1);
}

TEST(Ranks, CollectivesCarryDataOfAnySize) { check_collectives(world()); }

TEST(Ranks, ThreadsInUnevenNumbersFormOneGroup) {
  world().run_threads(1 + (world().rank() + 1) % 2, [](const Communicator& ranks) {
    EXPECT_EQ(ranks.size(), world().size() + (world().size() + 1) / 2);
    EXPECT_EQ(ranks.node_count(), world().node_count());
    check_collectives(ranks);
  });
}

TEST(Ranks, MessagesArriveInOrder) {
  world().run_threads(2, [](const Communicator& ranks) {
    for (int value = 0; value < 3; ++value) {
      int received = -1;
      if (ranks.rank() == 0) ranks.send(ranks.size() - 1, &value, sizeof value);
      if (ranks.rank() != ranks.size() - 1) continue;
      ranks.receive(0, &received, sizeof received);
      EXPECT_EQ(received, value);
    }
  });
}

TEST(Ranks, OneRanksErrorIsThrownOnAllAndTheGroupGoesOn) {
  EXPECT_TRUE(fails(Failure::io, "the last rank's disk", [] {
    world().together([] {
      if (world().rank() == world().size() - 1) throw Error(Failure::io, "the last rank's disk");
    });
  }));
  check_collectives(world());
}

TEST(Ranks, OneRankWithoutAGpuFailsPlacementOnAll) {
  std::vector<DeviceInfo> visible(world().rank() == world().size() - 1 ? 0 : 1);
  const std::string last = "rank " + std::to_string(world().size() - 1);
  EXPECT_TRUE(fails(Failure::unavailable, last, [&] { std::ignore = place(world(), visible); }));
  const Placement placement = place(world(), visible, GpuNeed::optional);
  EXPECT_FALSE(placement.ranks.back().gpu);
  EXPECT_EQ(placement.ranks.at(world().rank()).local_rank, world().local_rank());
}

TEST(Threads, AnExceptionEndsTheOthersWaits) {
  EXPECT_TRUE(fails(Failure::io, "thread 2", [] {
    Communicator::self().run_threads(3, [](const Communicator& ranks) {
      if (ranks.rank() == 2) throw Error(Failure::io, "thread 2");
      EXPECT_TRUE(fails(Failure::peer, "thread 2", [&] { ranks.barrier(); }));
    });
  }));
}

TEST(Threads, AWaitForASilentRankTimesOut) {
  const auto ranks = Communicator::self().split_threads(2);
  ranks[0].set_timeout(10ms);
  EXPECT_TRUE(fails(Failure::timeout, "for a barrier", [&] { ranks[0].barrier(); }));
  EXPECT_TRUE(fails(Failure::peer, "rank 0 waited", [&] { ranks[1].barrier(); }));
}

}  // namespace
}  // namespace ferry::test

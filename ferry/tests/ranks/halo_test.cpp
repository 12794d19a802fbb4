// Subarrays, tags, grids and swapped buffers.

#include <algorithm>
#include <random>
#include <utility>

#include "ferry/grid.hpp"
#include "support/endpoints.hpp"

namespace ferry::test {
namespace {

using Index = std::vector<std::size_t>;
using testing::ElementsAre;

/// The index on each axis of the n-th element of an array.
Index index_of(std::size_t n, const Index& extents) {
  Index index;
  for (const std::size_t extent : extents) index.push_back(std::exchange(n, n / extent) % extent);
  return index;
}

std::size_t product(const Index& extents) { return Subdomain{{}, {}, {}, extents}.elements(); }

/// An endpoint's array, in which every point that the exchange may fill holds bytes that follow
/// from its place in the whole grid. Without `filled`, the halos hold zeros.
Bytes array_of(const Grid& grid, int endpoint, std::size_t element, bool corners, bool filled,
               int round) {
  const Subdomain part = grid.subdomain(endpoint);
  Bytes bytes(part.elements() * element);
  for (std::size_t n = 0; n < part.elements(); ++n) {
    const Index index = index_of(n, part.extents);
    std::size_t place = round;
    int outside = 0;
    bool beyond_edge = false;
    for (std::size_t a = 0; a < index.size(); ++a) {
      const Axis& axis = grid.axes()[a];
      const std::size_t shifted = part.first[a] + index[a] + axis.points - axis.halo;
      outside += index[a] < axis.halo || index[a] >= axis.halo + part.size[a] ? 1 : 0;
      beyond_edge |= !axis.periodic && shifted / axis.points != 1;
      place = place * axis.points + shifted % axis.points;
    }
    if (outside > 0 && (!filled || beyond_edge || (outside > 1 && !corners))) continue;
    std::ranges::copy(pattern(element, place), &bytes[n * element]);
  }
  return bytes;
}

/// Fills the halos of two arrays in turn.
void check_halos(const Fabric& fabric, const Endpoints& contexts, const std::vector<Axis>& axes,
                 std::size_t element, bool corners) {
  const Grid grid(axes, fabric.size(), {corners});
  std::vector<Site> sites = sites_of(contexts);
  std::vector<Plan> plans;
  for (Site& site : sites) {
    const int me = fabric.first_local() + static_cast<int>(plans.size());
    const std::size_t bytes = grid.subdomain(me).elements() * element;
    plans.push_back(
        grid.halo(me, site.stream(), element, {site.allocate(bytes), site.allocate(bytes)}));
  }
  Exchange halo(fabric, plans);
  for (int round = 0; round < 3; ++round) {
    const auto array = [&](int i) { return static_cast<std::byte*>(plans[i].buffers[round % 2]); };
    const auto contents = [&](int i, bool filled) {
      return array_of(grid, fabric.first_local() + i, element, corners, filled, round);
    };
    for (int i = 0; i < fabric.local_count(); ++i) sites[i].store(array(i), contents(i, false));
    halo.run(array(0));
    for (int i = 0; i < fabric.local_count(); ++i) {
      const Bytes expected = contents(i, true);
      EXPECT_TRUE(sites[i].load(array(i), expected.size()) == expected)
          << axes.size() << " axes, endpoint " << fabric.first_local() + i << ", round " << round;
    }
  }
}

void check_grids(const Endpoints& contexts, Transport transport) {
  const Fabric fabric(world(), contexts, {transport});
  const std::size_t points = 2 * fabric.size() + 1;
  check_halos(fabric, contexts, {{9, 0, 1, true}, {points, 0, 2, true}, {7, 0, 1, false}}, 4, true);
  check_halos(fabric, contexts,
              {{points, fabric.size(), 1, true}, {30, 1, 2, false}, {11, 1, 1, true}}, 8, false);
}

TEST(HostExchange, GridsGetTheirHalos) { check_grids(Endpoints(2), Transport::automatic); }
TEST_F(Demanded, GridsGetTheirHalos) { check_grids(contexts, transport); }

/// The offset of each byte of a box, in the order in which it travels.
Index offsets_of(const Subarray& box) {
  Index offsets;
  for (std::size_t n = 0; n < product(box.size); ++n) {
    const Index index = index_of(n, box.size);
    std::size_t element = 0;
    for (std::size_t a = index.size(); a-- > 0;)
      element = element * box.extents[a] + box.start[a] + index[a];
    for (std::size_t b = 0; b < box.element_bytes; ++b)
      offsets.push_back(element * box.element_bytes + b);
  }
  return offsets;
}

/// A box of that size, with its axes in any order, at any place in an array that may fit it
/// exactly.
Subarray random_box(std::mt19937& random, std::size_t element, Index size) {
  std::ranges::shuffle(size, random);
  Subarray box{element, {}, {}, size};
  for (const std::size_t length : size) {
    box.start.push_back(random() % 2);
    box.extents.push_back(box.start.back() + length + random() % 2);
  }
  return box;
}

/// Boxes of 1 to 5 axes go round a ring into boxes of other shapes, at every alignment.
void check_boxes(const Fabric& fabric, const Endpoints& contexts, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::pair<Subarray, Subarray>> boxes;
  for (const std::size_t element : {1, 2, 3, 4, 8, 16, 24}) {
    Index size(1 + random() % 5);
    for (std::size_t& length : size) length = 1 + random() % (size.size() < 3 ? 40 : 4);
    const Subarray sent = random_box(random, element, size);
    boxes.emplace_back(sent, random_box(random, element, size));
  }
  std::vector<Site> sites = sites_of(contexts);
  std::vector<Plan> plans;
  std::vector<std::function<void()>> checks;
  for (Site& site : sites) {
    const int me = fabric.first_local() + static_cast<int>(plans.size());
    const int previous = (me + fabric.size() - 1) % fabric.size();
    Plan& plan = plans.emplace_back(Plan{site.stream(), {}, {}});
    for (int tag = 0; tag < std::ssize(boxes); ++tag) {
      const auto& [sent, received] = boxes[tag];
      const auto source = [&, box = sent](int endpoint) {
        return pattern(product(box.extents) * box.element_bytes, endpoint * 10 + tag);
      };
      Bytes expected(product(received.extents) * received.element_bytes);
      std::byte* out = site.allocate(source(me).size() + 1) + seed % 2;
      std::byte* in = site.allocate(expected.size());
      site.store(out, source(me));
      site.store(in, expected);
      // The tags pair the blocks, whatever their order.
      plan.sends.push_back(subarray((me + 1) % fabric.size(), out, sent, tag));
      plan.receives.insert(plan.receives.begin(), subarray(previous, in, received, tag));
      const Index from = offsets_of(sent);
      const Index to = offsets_of(received);
      const Bytes theirs = source(previous);
      for (std::size_t i = 0; i < from.size(); ++i) expected[to[i]] = theirs[from[i]];
      checks.emplace_back([=, &site] {
        EXPECT_TRUE(site.load(in, expected.size()) == expected)
            << "seed " << seed << ", tag " << tag;
      });
    }
    plan.sends.push_back({no_peer, nullptr, 8});
  }
  Exchange ring(fabric, plans);
  ring.run();
  for (const auto& check : checks) check();
  for (const Path& path : ring.paths()) EXPECT_TRUE(path.packed);
}

TEST_F(Demanded, BoxesOfAnyShapeArrive) {
  const Fabric fabric(world(), contexts, {transport});
  for (unsigned seed = 0; seed < (world().size() > 2 ? 2U : 6U); ++seed)
    check_boxes(fabric, contexts, seed);
}

TEST(DeviceExchange, BoxesGoBetweenHostsAndDevices) {
  const Endpoints contexts = endpoints(world(), 2, Where::mixed);
  check_boxes(Fabric(world(), contexts), contexts, 7);
}

int refuse_module() { return 221; }

TEST(Fallback, WithoutKernelsCopiesPack) {
  const Endpoints contexts = with_fault("cuModuleLoadData", reinterpret_cast<void*>(refuse_module));
  const Fabric fabric(world(), contexts);
  check_boxes(fabric, contexts, 8);
  Site site(contexts[0]);
  const Grid grid({{4, 1, 1, true}, {9}}, fabric.size());
  const Exchange halo(fabric, {grid.halo(world().rank(), site.stream(), 1, {site.allocate(66)})});
  const auto by_copies = [](const Path& path) {
    return path.reason.find("by copies") != std::string::npos;
  };
  EXPECT_EQ(std::ranges::any_of(halo.paths(), by_copies), world().rank() == world().size() - 1);
}

TEST(HostExchange, LargeBlocksAndPlansThatSaySoAreNotPacked) {
  const Fabric fabric(Communicator::self(), Endpoints(2));
  Bytes data(8 << 20);
  const auto packed = [&](std::size_t run, std::size_t runs, bool allowed) {
    const Plan sender{nullptr, {{1, data.data(), run, runs, 2 * run}}, {}, {}, allowed};
    return Exchange(fabric, {sender, {nullptr, {}, {{0, &data[4 << 20], run * runs}}}})
        .paths()
        .at(0)
        .packed;
  };
  EXPECT_TRUE(packed(1024, 100, true));
  EXPECT_TRUE(packed(4, 1 << 19, true));
  EXPECT_FALSE(packed(1024, 100, false));
  EXPECT_FALSE(packed(1024, 2048, true));
  EXPECT_FALSE(packed(1024, 1, true));
}

TEST(HostExchange, WrongTagsBoxesAndBuffersAreRefused) {
  const Fabric fabric(world(), Endpoints(1));
  const int me = world().rank();
  const auto invalid = Failure::invalid_argument;
  std::array<int, 4> data{};
  Plan plan{nullptr, {{me, data.data(), 4, 1, 0, 7}}, {{me, &data[1], 4, 1, 0, 8}}};
  EXPECT_TRUE(fails(invalid, "tag 8 against 7", [&] { Exchange(fabric, {plan}); }));
  plan.sends[0].tag = 8;
  plan.buffers = {&data[2], data.data()};
  EXPECT_TRUE(fails(invalid, "not in the first", [&] { Exchange(fabric, {plan}); }));
  plan.buffers = {data.data(), data.data()};
  EXPECT_TRUE(fails(invalid, "all different", [&] { Exchange(fabric, {plan}); }));
  plan.buffers = {data.data(), &data[2]};
  Exchange exchange(fabric, {plan});
  EXPECT_TRUE(fails(invalid, "does not list", [&] { exchange.start(&data[1]); }));
  const auto box = [&](const Subarray& part) {
    return [=] { std::ignore = subarray(0, nullptr, part); };
  };
  EXPECT_TRUE(fails(invalid, "leaves axis 1", box({4, {5, 5}, {0, 3}, {5, 3}})));
  EXPECT_TRUE(fails(invalid, "1 starts", box({4, {5, 5}, {0}, {5, 3}})));
  EXPECT_TRUE(
      fails(invalid, "larger than memory", box({4, {1UL << 40, 1UL << 40}, {0, 0}, {1, 1}})));
}

std::vector<int> ranks_of(const Grid& grid) {
  std::vector<int> ranks;
  for (const Axis& axis : grid.axes()) ranks.push_back(axis.ranks);
  return ranks;
}

TEST(Grids, AreCutWhereTheHalosAreSmallest) {
  EXPECT_THAT(ranks_of(Grid({{64}, {64}, {64}}, 12)), ElementsAre(2, 2, 3));
  EXPECT_THAT(ranks_of(Grid({{1000}, {10}}, 6)), ElementsAre(6, 1));
  EXPECT_THAT(ranks_of(Grid({{64, 3}, {64}, {64, 1}}, 12)), ElementsAre(3, 4, 1));
  EXPECT_THAT(ranks_of(Grid({{3, 0, 0}, {64}}, 3)), ElementsAre(1, 3));
}

TEST(Grids, GivePartsAndNeighboursInEitherOrder) {
  const std::vector<Axis> axes{{10, 3, 2, true}, {8, 2}};
  const Grid grid(axes, 6);
  EXPECT_THAT(grid.subdomain(4).position, ElementsAre(1, 1));
  EXPECT_THAT(grid.subdomain(4).first, ElementsAre(4, 4));
  EXPECT_THAT(grid.subdomain(4).extents, ElementsAre(7, 6));
  EXPECT_EQ(grid.neighbour(3, 0, -1), 5);
  EXPECT_EQ(grid.neighbour(3, 1, 1), no_peer);
  EXPECT_THAT(Grid(axes, 6, {.last_axis_first = true}).subdomain(4).position, ElementsAre(2, 0));
}

TEST(Grids, RefuseWhatCannotBeCut) {
  const auto invalid = Failure::invalid_argument;
  EXPECT_TRUE(
      fails(invalid, "on 2 x any ranks cannot be cut into 3", [] { Grid({{8, 2}, {8}}, 3); }));
  EXPECT_TRUE(fails(invalid, "must multiply", [] { Grid({{8, 2}, {8, 1}}, 4); }));
  EXPECT_TRUE(fails(invalid, "axis 1 of a grid cannot have 0 points", [] { Grid({{8}, {0}}, 1); }));
  EXPECT_TRUE(fails(invalid, "a halo of -1", [] { Grid({{8, 0, ~0UL}}, 1); }));
  EXPECT_TRUE(fails(invalid, "have -2 ranks", [] { Grid({{8, -2}}, 2); }));
  EXPECT_TRUE(fails(invalid, "as wide as the halo", [] { Grid({{8, 0, 3}}, 3); }));
  EXPECT_TRUE(fails(invalid, "1 to 7 axes", [] { Grid({}, 1); }));
  EXPECT_TRUE(fails(invalid, "no endpoint 2", [] { std::ignore = Grid({{8}}, 2).subdomain(2); }));
}

}  // namespace
}  // namespace ferry::test

#include "engine/link_timing.hpp"

#include <algorithm>
#include <cmath>
#include <ferry/exchange.hpp>
#include <map>

#include "base/stopwatch.hpp"

namespace sonotile::core {
namespace {

/// The least time of a few rounds, on the slowest rank. The first round may have to connect.
double seconds_of(const ferry::Communicator& ranks, const Slabs& slabs,
                  const std::function<void()>& work) {
  constexpr int rounds = 3;
  constexpr int repeats = 4;
  double least = HUGE_VAL;
  for (int round = 0; round < rounds; ++round) {
    ranks.barrier();
    Stopwatch stopwatch;
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    for (const Slab& slab : slabs) slab.backend().finish();
    least = std::min(least, stopwatch.lap() / repeats);
  }
  return std::ranges::max(ranks.all_gather_value(least));
}

/// Each slab sends to the one that `next` names. No two have the same one.
double rate_of(const ferry::Fabric& fabric, const Slabs& slabs, const std::vector<int>& next,
               std::size_t bytes) {
  std::vector<ferry::Plan> plans;
  for (int number = fabric.first_local(); const Slab& slab : slabs) {
    const auto previous = static_cast<int>(std::ranges::find(next, number) - next.begin());
    plans.push_back({slab.backend().stream(),
                     {{next[number++], slab.view().work[0], bytes}},
                     {{previous, slab.view().work[1], bytes}}});
  }
  ferry::Exchange exchange(fabric, plans);
  return static_cast<double>(bytes) /
         seconds_of(fabric.communicator(), slabs, [&] { exchange.run(); });
}

}  // namespace

Rates time_links(const ferry::Fabric& fabric, const Slabs& slabs) {
  const ferry::Communicator& ranks = fabric.communicator();
  std::size_t bytes = SIZE_MAX;
  for (const Slab& slab : slabs)
    bytes = std::min(bytes, sizeof(Bin) * slab.planes().size() * slab.plane_stride());
  bytes = std::ranges::min(ranks.all_gather_value(bytes));
  const std::size_t message = std::min(bytes, std::size_t{32} << 20);

  std::map<int, std::vector<int>> by_node;
  for (int slab = 0; slab < fabric.size(); ++slab)
    by_node[ranks.node_of(fabric.rank_of(slab))].push_back(slab);
  Rates rates{.node_slabs = static_cast<int>(by_node.begin()->second.size())};
  rates.memory =
      2 * static_cast<double>(bytes) / seconds_of(ranks, slabs, [&] {
        for (const Slab& slab : slabs)
          slab.backend().copy(slab.view().work[1], slab.view().work[0], {bytes, 1, bytes, bytes});
      });

  std::vector<int> near(fabric.size());
  std::vector<int> in_order;
  for (const auto& [node, members] : by_node) {
    for (std::size_t i = 0; i < members.size(); ++i)
      near[members[i]] = members[(i + 1) % members.size()];
    in_order.insert(in_order.end(), members.begin(), members.end());
  }
  if (rates.node_slabs > 1) rates.near = rate_of(fabric, slabs, near, message);
  if (by_node.size() == 1) return rates;
  std::vector<int> far(fabric.size());
  for (std::size_t i = 0; i < far.size(); ++i)
    far[in_order[i]] = in_order[(i + rates.node_slabs) % far.size()];
  rates.far = rate_of(fabric, slabs, far, message);
  return rates;
}

}  // namespace sonotile::core

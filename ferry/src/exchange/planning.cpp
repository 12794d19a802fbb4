#include "exchange/planning.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/archive.hpp"

namespace ferry {
namespace {

/// One end of a leg: its endpoint, the peer, and whether it sends.
struct End {
  auto operator<=>(const End&) const = default;

  int endpoint;
  int peer;
  bool sending;
};

Region checked(const Port& port, const Block& block) {
  try {
    Region region = Region::of(block);
    if (port.engines != nullptr &&
        memory_kind(port.engines->context, block.data) == MemoryKind::pageable) {
      fail(Failure::invalid_argument, "is in host memory, but the endpoint is a GPU");
    }
    return region;
  } catch (const Error& error) {
    fail(error.failure(), "a block of endpoint ", port.endpoint, " for ", block.peer, ' ',
         error.what());
  }
}

void add_legs(const Network& network, const Port& port, const std::vector<Block>& blocks,
              bool sending, std::deque<Leg>& legs) {
  // Each endpoint starts with the peer after itself, so that they do not all write to one at once.
  std::map<int, Leg> by_distance;
  const int size = network.routing.size();
  for (const Block& block : blocks) {
    if (is_empty(block)) continue;
    std::ignore = network.site(block.peer);
    Leg& leg = by_distance[(block.peer - port.endpoint - 1 + size) % size];
    leg.peer = block.peer;
    leg.regions.push_back(checked(port, block));
  }
  for (auto& [distance, leg] : by_distance) {
    std::ranges::stable_sort(leg.regions, {}, &Region::tag);
    leg.port = &port;
    leg.sending = sending;
    leg.transport = network.routing.route(port.endpoint, leg.peer);
    leg.reason = network.routing.explain(port.endpoint, leg.peer);
    if (leg.transport == Transport::ipc) {
      leg.reason += network.uses_flags ? "; ordered on the devices"
                                       : "; ordered by the hosts, because " + network.why_no_flags;
    }
    leg.tag = network.member().wire().reserve_tag();
    legs.push_back(std::move(leg));
  }
}

void add_port(const Network& network, int endpoint, const Plan& plan, Schedule& schedule) {
  Port& port = schedule.ports.emplace_back(Port{endpoint,
                                                network.engines(endpoint),
                                                network.borrow(endpoint, plan.stream),
                                                plan.pack,
                                                {},
                                                {}});
  add_legs(network, port, plan.receives, false, schedule.legs);
  add_legs(network, port, plan.sends, true, schedule.legs);
}

std::vector<Outline> outlines_of(const Leg& leg) {
  std::vector<Outline> outlines(leg.regions.size());
  std::ranges::transform(leg.regions, outlines.begin(), Outline::of);
  return outlines;
}

void require_agreement(const Leg& leg, const std::vector<Outline>& mine,
                       const std::vector<Outline>& theirs) {
  const auto refuse = [&](const auto&... reason) {
    fail(Failure::invalid_argument, "the plans disagree on what goes ", name_of(leg), ": ",
         reason...);
  };
  if (mine.size() != theirs.size()) refuse(mine.size(), " blocks against ", theirs.size());
  for (std::size_t i = 0; i < mine.size(); ++i) {
    const Outline& a = mine[i];
    const Outline& b = theirs[i];
    if (a.tag != b.tag) refuse("tag ", a.tag, " against ", b.tag);
    const bool both_strided = a.plain && b.plain && a.axes > 0 && b.axes > 0;
    if (a.bytes != b.bytes || (both_strided && a.run != b.run)) {
      refuse(a.bytes / a.run, " x ", a.run, " bytes against ", b.bytes / b.run, " x ", b.run);
    }
  }
}

void plan_one_message(Leg& leg) {
  const std::size_t bytes = message_bytes(leg.regions);
  const bool in_place =
      leg.regions.size() == 1 && leg.regions[0].contiguous() && !leg.packed_to_itself();
  if (!in_place && !leg.message) leg.message = std::make_shared<Scratch>(leg.port->engines, bytes);
  leg.transfers.push_back({in_place ? leg.regions[0].data : leg.message->data(), bytes, 1, bytes});
}

/// A contiguous region takes the runs of a strided one at the other end.
void plan_each_region(Leg& leg, const std::vector<Outline>& theirs) {
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    const Region& region = leg.regions[i];
    const std::size_t run = std::min(region.run, theirs[i].run);
    leg.transfers.push_back(
        {region.data, run, region.bytes() / run, region.contiguous() ? run : region.axes[0].pitch});
  }
}

}  // namespace

std::string name_of(const Leg& leg) {
  const int own = leg.port->endpoint;
  return text("from endpoint ", leg.sending ? own : leg.peer, " to ", leg.sending ? leg.peer : own);
}

std::vector<std::string> confer(const Network& network, const std::deque<Leg>& legs,
                                const std::vector<std::string>& said) {
  std::vector<std::string> outgoing(network.ranks.size());
  for (std::size_t i = 0; i < legs.size(); ++i) {
    if (said[i].empty()) continue;
    const End other{legs[i].peer, legs[i].port->endpoint, !legs[i].sending};
    outgoing[network.site(other.endpoint).rank] += packed(other, said[i]);
  }
  std::map<End, std::string> by_end;
  for (const std::string& message : network.ranks.all_to_all(outgoing)) {
    for (Reader reader(message); !reader.empty();) reader.read(by_end[reader.next<End>()]);
  }
  std::vector<std::string> heard;
  heard.reserve(legs.size());
  for (const Leg& leg : legs) heard.push_back(by_end[{leg.port->endpoint, leg.peer, leg.sending}]);
  return heard;
}

Schedule match_plans(const Network& network, const std::vector<Plan>& plans) {
  Schedule schedule;
  std::vector<std::string> said;
  network.ranks.together([&] {
    network.require_one_each(plans.size(), "plans");
    int endpoint = network.first_local;
    for (const Plan& plan : plans) add_port(network, endpoint++, plan, schedule);
    for (const Leg& leg : schedule.legs) said.push_back(packed(leg.port->pack, outlines_of(leg)));
  });

  const std::vector<std::string> heard = confer(network, schedule.legs, said);
  network.ranks.together([&] {
    // An endpoint's receiving legs come first, and its message to itself is unpacked where it lies.
    std::shared_ptr<Scratch> own_message;
    for (std::size_t i = 0; i < heard.size(); ++i) {
      Leg& leg = schedule.legs[i];
      if (heard[i].empty()) {
        fail(Failure::invalid_argument, "a block ", name_of(leg), " has no matching ",
             leg.sending ? "receive" : "send");
      }
      Reader reader(heard[i]);
      const bool both_allow = reader.next<bool>() && leg.port->pack;
      const auto theirs = reader.next<std::vector<Outline>>();
      const auto mine = outlines_of(leg);
      require_agreement(leg, mine, theirs);
      leg.packed = needs_packing(mine, theirs) || (both_allow && gains_by_packing(mine, theirs));
      if (leg.packed_to_itself() && leg.sending) leg.message = own_message;
      leg.packed ? plan_one_message(leg) : plan_each_region(leg, theirs);
      if (leg.packed_to_itself()) own_message = leg.message;
    }
  });
  return schedule;
}

}  // namespace ferry

#include "exchange/planning.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/archive.hpp"

namespace ferry {
namespace {

/// One end of a leg: its endpoint, the peer, and whether it sends.
struct End {
  [[nodiscard]] End opposite() const { return {peer, endpoint, !sending}; }
  [[nodiscard]] std::string name() const {
    return text("from endpoint ", sending ? endpoint : peer, " to ", sending ? peer : endpoint);
  }
  auto operator<=>(const End&) const = default;

  int endpoint;
  int peer;
  bool sending;
};

End end_of(const Leg& leg) { return {leg.port->endpoint, leg.peer, leg.sending}; }

struct Shape {
  std::size_t bytes;
  std::size_t count;
  std::size_t pitch;
  MemoryTicket memory;
};

/// What one end tells the other.
struct Offer {
  int tag = 0;
  EventTicket event;
  std::vector<Shape> shapes;
  std::string obstacle;  ///< Why this end cannot take part in a direct leg.
};

Transfer checked(const Port& port, const Block& block) {
  const auto refuse = [&](const auto&... reason) {
    fail(Failure::invalid_argument, "a block of endpoint ", port.endpoint, " for ", block.peer, ' ',
         reason...);
  };
  std::size_t span = 0;
  if (block.data == nullptr) refuse("has no address");
  if (block.count > 1 && block.pitch < block.bytes) {
    refuse("has runs of ", block.bytes, " bytes at a pitch of only ", block.pitch);
  }
  if (__builtin_mul_overflow(block.count, std::max(block.pitch, block.bytes), &span)) {
    refuse("is larger than memory");
  }
  if (port.engines != nullptr &&
      memory_kind(port.engines->context, block.data) == MemoryKind::pageable) {
    refuse("is in host memory, but the endpoint is a GPU");
  }
  Transfer transfer{
      static_cast<std::byte*>(block.data), block.bytes, block.count, block.pitch, 0, {}};
  if (transfer.contiguous()) {
    transfer.pitch = transfer.bytes = block.bytes * block.count;
    transfer.count = 1;
  }
  return transfer;
}

void add_legs(const Network& network, const Port& port, const std::vector<Block>& blocks,
              bool sending, std::deque<Leg>& legs) {
  // Each endpoint starts with the peer after itself, so that they do not all write to one at once.
  std::map<int, Leg> by_distance;
  const int size = network.routing.size();
  for (const Block& block : blocks) {
    if (block.bytes == 0 || block.count == 0) continue;
    std::ignore = network.site(block.peer);
    Leg& leg = by_distance[(block.peer - port.endpoint - 1 + size) % size];
    leg.peer = block.peer;
    leg.transfers.push_back(checked(port, block));
  }
  for (auto& [distance, leg] : by_distance) {
    leg.port = &port;
    leg.sending = sending;
    leg.transport = network.routing.route(port.endpoint, leg.peer);
    leg.tag = network.member().wire().reserve_tag();
    legs.push_back(std::move(leg));
  }
}

void add_port(const Network& network, int endpoint, const Plan& plan, Schedule& schedule) {
  Port& port = schedule.ports.emplace_back(
      Port{endpoint, network.engines(endpoint), network.borrow(endpoint, plan.stream), nullptr});
  add_legs(network, port, plan.receives, false, schedule.legs);
  add_legs(network, port, plan.sends, true, schedule.legs);
  if (port.engines == nullptr) return;
  const bool exported = std::ranges::any_of(schedule.legs, [&](const Leg& leg) {
    return leg.port == &port && !leg.sending && leg.transport == Transport::ipc;
  });
  port.ready = make_event(port.engines->context, exported);
}

Offer make_offer(Leg& leg) {
  Offer offer;
  offer.tag = *leg.tag;
  for (const Transfer& t : leg.transfers) {
    offer.shapes.push_back({t.bytes, t.count, t.pitch, {.address = t.data}});
  }
  if (!leg.direct() || leg.port->engines == nullptr) return offer;
  const Context& context = leg.port->engines->context;
  const bool ipc = leg.transport == Transport::ipc;
  try {
    leg.event = leg.sending ? make_event(context, ipc) : leg.port->ready;
    offer.event = export_event(leg.event, ipc);
    for (Shape& shape : offer.shapes) {
      if (ipc && !leg.sending) shape.memory = export_memory(context, shape.memory.address);
    }
  } catch (const Error& error) {
    offer.obstacle = error.what();
  }
  return offer;
}

/// Puts the leg's transfers in runs that suit both ends.
void match(Leg& leg, const std::vector<Shape>& shapes) {
  const auto refuse = [&](const auto&... reason) {
    fail(Failure::invalid_argument, "the plans disagree on what goes ", end_of(leg).name(), ": ",
         reason...);
  };
  if (shapes.size() != leg.transfers.size()) {
    refuse(leg.transfers.size(), " blocks against ", shapes.size());
  }
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    Transfer& mine = leg.transfers[i];
    const Shape& theirs = shapes[i];
    if (mine.bytes * mine.count != theirs.bytes * theirs.count ||
        (mine.count > 1 && theirs.count > 1 && mine.bytes != theirs.bytes)) {
      refuse(mine.count, " x ", mine.bytes, " bytes against ", theirs.count, " x ", theirs.bytes);
    }
    if (mine.count == 1) {
      mine.pitch = mine.bytes = theirs.bytes;
      mine.count = theirs.count;
    }
    mine.peer_pitch = theirs.count == 1 ? mine.bytes : theirs.pitch;
  }
}

/// Returns why the leg cannot be direct, if it cannot.
std::string open_direct(Leg& leg, const Offer& offer) {
  if (!offer.obstacle.empty()) return offer.obstacle;
  const Context* context = leg.port->engines != nullptr ? &leg.port->engines->context : nullptr;
  try {
    if (context != nullptr) leg.peer_event = import_event(*context, offer.event);
    for (std::size_t i = 0; leg.sending && i < leg.transfers.size(); ++i) {
      leg.transfers[i].peer_data = import_memory(context, offer.shapes[i].memory);
    }
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void close_direct(Leg& leg) {
  leg.peer_event.reset();
  for (Transfer& transfer : leg.transfers) transfer.peer_data.reset();
}

/// The peers' offers, by the end of ours that each is for.
std::map<End, Offer> trade_offers(const Network& network, std::deque<Leg>& legs) {
  std::vector<std::string> outgoing(network.ranks.size());
  for (Leg& leg : legs) {
    const Offer offer = make_offer(leg);
    outgoing[network.site(leg.peer).rank] +=
        packed(end_of(leg).opposite(), offer.tag, offer.event, offer.shapes, offer.obstacle);
  }
  std::map<End, Offer> offers;
  for (const std::string& message : network.ranks.all_to_all(outgoing)) {
    for (Reader reader(message); !reader.empty();) {
      Offer& offer = offers[reader.next<End>()];
      reader.read(offer.tag, offer.event, offer.shapes, offer.obstacle);
    }
  }
  return offers;
}

/// The obstacles that either end of a direct leg has met.
std::map<End, std::string> open_direct_legs(const Network& network, std::deque<Leg>& legs,
                                            const std::map<End, Offer>& offers) {
  std::map<End, std::string> obstacles;
  std::vector<std::string> outgoing(network.ranks.size());
  for (Leg& leg : legs) {
    const std::string obstacle = leg.direct() ? open_direct(leg, offers.at(end_of(leg))) : "";
    if (obstacle.empty()) continue;
    obstacles[end_of(leg)] = obstacle;
    outgoing[network.site(leg.peer).rank] += packed(end_of(leg).opposite(), obstacle);
  }
  for (const std::string& message : network.ranks.all_to_all(outgoing)) {
    for (Reader reader(message); !reader.empty();) reader.read(obstacles[reader.next<End>()]);
  }
  return obstacles;
}

}  // namespace

Schedule negotiate(const Network& network, const std::vector<Plan>& plans,
                   Substitution substitution) {
  Schedule schedule;
  network.ranks.together([&] {
    network.require_one_each(plans.size(), "plans");
    int endpoint = network.first_local;
    for (const Plan& plan : plans) add_port(network, endpoint++, plan, schedule);
  });

  const std::map<End, Offer> offers = trade_offers(network, schedule.legs);
  network.ranks.together([&] {
    for (Leg& leg : schedule.legs) {
      const auto offer = offers.find(end_of(leg));
      if (offer == offers.end()) {
        fail(Failure::invalid_argument, "a block ", end_of(leg).name(), " has no matching ",
             leg.sending ? "receive" : "send");
      }
      match(leg, offer->second.shapes);
      leg.peer_tag = offer->second.tag;
    }
  });

  const auto obstacles = open_direct_legs(network, schedule.legs, offers);
  network.ranks.together([&] {
    for (Leg& leg : schedule.legs) {
      const auto obstacle = obstacles.find(end_of(leg));
      if (obstacle == obstacles.end()) continue;
      close_direct(leg);
      if (substitution == Substitution::forbidden) {
        fail(Failure::unavailable, to_string(leg.transport), " cannot reach ", end_of(leg).name(),
             ": ", obstacle->second);
      }
      leg.transport = Transport::staged;
    }
  });
  return schedule;
}

}  // namespace ferry

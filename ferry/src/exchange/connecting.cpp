// The second half of making an exchange: the two ends of each leg hand each other their addresses,
// events and flags.

#include <algorithm>

#include "core/archive.hpp"
#include "exchange/planning.hpp"

namespace ferry {
namespace {

struct Target {
  MemoryTicket memory;
  std::size_t pitch;
};

/// What one end tells the other.
struct Offer {
  int tag = 0;
  EventTicket event;
  MemoryTicket flag;
  std::vector<Target> targets;  ///< From the receiving end of a direct leg, for each transfer.
  std::string detour;           ///< How the data gets to a buffer that cannot be shared.
  std::string obstacle;         ///< Why this end cannot take part in a direct leg.
};

/// Gives the port its `ready` event, and its ipc legs their flags if they are to have them.
void equip(const Network& network, Port& port, std::deque<Leg>& legs) {
  if (port.engines == nullptr) return;
  std::vector<Leg*> shared;
  for (Leg& leg : legs) {
    if (leg.port == &port && leg.transport == Transport::ipc) shared.push_back(&leg);
  }
  const Context& context = port.engines->context;
  const bool receives = std::ranges::any_of(shared, [](const Leg* leg) { return !leg->sending; });
  port.ready = make_event(context, receives && !network.uses_flags);
  if (!network.uses_flags || shared.empty()) return;
  port.flags = DeviceBuffer(context, shared.size() * flag_bytes);
  const Stream stream(context);
  stream.fill32(port.flags.data(), 0, port.flags.size() / 4);
  stream.synchronize();
  for (std::size_t i = 0; i < shared.size(); ++i)
    shared[i]->flag = port.flags.data() + i * flag_bytes;
}

std::vector<Target> targets_of(const Leg& leg) {
  std::vector<Target> targets;
  targets.reserve(leg.transfers.size());
  for (const Transfer& t : leg.transfers) {
    targets.push_back({leg.transport == Transport::ipc
                           ? export_memory(leg.port->engines->context, t.data)
                           : MemoryTicket{.address = t.data},
                       t.pitch});
  }
  return targets;
}

/// Makes a receiving leg's transfers arrive in a buffer of ferry's own, to be unpacked from there.
void receive_through_message(Leg& leg) {
  leg.message = std::make_shared<Scratch>(leg.port->engines, message_bytes(leg.regions));
  std::byte* next = leg.message->data();
  for (Transfer& transfer : leg.transfers) {
    transfer.data = next;
    transfer.pitch = transfer.bytes;
    next += padded(transfer.bytes * transfer.count);
  }
}

void offer_targets(Leg& leg, Offer& offer) {
  try {
    offer.targets = targets_of(leg);
  } catch (const Error& error) {
    const auto on_host = [&](const Region& region) {
      return memory_kind(leg.port->engines->context, region.data) != MemoryKind::device;
    };
    if (leg.message || std::ranges::any_of(leg.regions, on_host)) throw;
    receive_through_message(leg);
    offer.targets = targets_of(leg);
    offer.detour = text(
        "; it arrives in a device buffer of ferry's own, because managed and "
        "pool memory cannot be shared (",
        error.what(), ')');
    leg.reason += offer.detour;
  }
}

Offer make_offer(Leg& leg) {
  Offer offer;
  offer.tag = *leg.tag;
  if (!leg.direct()) return offer;
  const bool ipc = leg.transport == Transport::ipc;
  try {
    if (leg.flag != nullptr) {
      offer.flag = export_memory(leg.port->engines->context, leg.flag);
    } else if (leg.port->engines != nullptr) {
      leg.event = leg.sending ? make_event(leg.port->engines->context, ipc) : leg.port->ready;
      offer.event = export_event(leg.event, ipc);
    }
    if (!leg.sending) offer_targets(leg, offer);
  } catch (const Error& error) {
    offer.obstacle = error.what();
  }
  return offer;
}

/// Returns why the leg cannot be direct, if it cannot.
std::string open_direct(Leg& leg, const Offer& offer) {
  if (!offer.obstacle.empty()) return offer.obstacle;
  const Context* context = leg.port->engines != nullptr ? &leg.port->engines->context : nullptr;
  try {
    if (leg.flag != nullptr) {
      leg.peer_flag = import_memory(context, offer.flag);
      try_flags(leg);
    } else if (context != nullptr) {
      leg.peer_event = import_event(*context, offer.event);
    }
    for (std::size_t i = 0; i < offer.targets.size(); ++i) {
      leg.transfers[i].peer_data = import_memory(context, offer.targets[i].memory);
      leg.transfers[i].peer_pitch = offer.targets[i].pitch;
    }
  } catch (const Error& error) {
    return error.what();
  }
  leg.reason += offer.detour;
  return "";
}

void fall_back(Leg& leg, const std::string& obstacle, Schedule& schedule,
               Substitution substitution) {
  leg.close();
  leg.flag = nullptr;
  leg.reason = text(to_string(leg.transport), " cannot reach ", name_of(leg), ": ", obstacle);
  if (substitution == Substitution::forbidden) fail(Failure::unavailable, leg.reason);
  if (schedule.fallbacks.empty()) schedule.fallbacks.push_back({leg.transport, leg.reason});
  leg.transport = Transport::staged;
}

}  // namespace

void connect_legs(const Network& network, Schedule& schedule, Substitution substitution) {
  std::deque<Leg>& legs = schedule.legs;
  std::vector<std::string> said;
  network.ranks.together([&] {
    for (Port& port : schedule.ports) equip(network, port, legs);
    for (Leg& leg : legs) {
      const Offer o = make_offer(leg);
      said.push_back(packed(o.tag, o.event, o.flag, o.targets, o.detour, o.obstacle));
    }
  });

  const std::vector<std::string> offers = confer(network, legs, said);
  std::vector<std::string> obstacles(legs.size());
  for (std::size_t i = 0; i < legs.size(); ++i) {
    Offer o;
    Reader(offers[i]).read(o.tag, o.event, o.flag, o.targets, o.detour, o.obstacle);
    legs[i].peer_tag = o.tag;
    if (legs[i].direct()) obstacles[i] = open_direct(legs[i], o);
  }

  const std::vector<std::string> theirs = confer(network, legs, obstacles);
  network.ranks.together([&] {
    for (std::size_t i = 0; i < legs.size(); ++i) {
      const std::string& obstacle = obstacles[i].empty() ? theirs[i] : obstacles[i];
      if (!obstacle.empty()) fall_back(legs[i], obstacle, schedule, substitution);
    }
  });
}

}  // namespace ferry

#pragma once

#include <deque>
#include <string>
#include <vector>

#include "exchange/link.hpp"

namespace ferry {

/// Whether `staged` may stand in on a leg whose buffers or events cannot be shared.
enum class Substitution { allowed, forbidden };

/// A rank's part in an exchange, agreed with its peers. Legs point at ports, so it is never copied.
struct Schedule {
  std::deque<Port> ports;
  std::deque<Leg> legs;
  std::vector<Fallback> fallbacks;
};

/// Collective. Matches each send with its receive, and decides what is packed. Fails on all ranks
/// together.
Schedule match_plans(const Network& network, const std::vector<Plan>& plans);

/// Collective. Trades the legs' tags, and opens what direct legs need. Fails on all ranks together.
void connect_legs(const Network& network, Schedule& schedule, Substitution substitution);

/// "from endpoint 0 to 1".
[[nodiscard]] std::string name_of(const Leg& leg);

/// Collective. Sends each leg's entry of `said` to the leg's other end, and returns what the other
/// ends said. Empty entries are not sent.
std::vector<std::string> confer(const Network& network, const std::deque<Leg>& legs,
                                const std::vector<std::string>& said);

}  // namespace ferry

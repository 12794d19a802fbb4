#pragma once

#include <deque>
#include <vector>

#include "exchange/link.hpp"

namespace ferry {

/// Whether `staged` may stand in on a leg whose buffers or events cannot be shared.
enum class Substitution { allowed, forbidden };

/// A rank's part in an exchange, agreed with its peers. Legs point at ports, so it is never copied.
struct Schedule {
  std::deque<Port> ports;
  std::deque<Leg> legs;
};

/// Collective. Matches each send with its receive and opens what direct legs need. Fails on all
/// ranks together.
Schedule negotiate(const Network& network, const std::vector<Plan>& plans,
                   Substitution substitution);

}  // namespace ferry

#include "ferry/exchange.hpp"

#include <algorithm>
#include <cstdint>
#include <set>

#include "core/text.hpp"
#include "exchange/exchange_state.hpp"
#include "ferry/reduction.hpp"

namespace ferry {
namespace {

std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// Collective. The number of buffers that every plan lists, or 1 if they list none.
std::size_t count_buffers(const Communicator& ranks, const std::vector<Plan>& plans) {
  std::int64_t most = 1;
  for (const Plan& plan : plans) most = std::max<std::int64_t>(most, std::ssize(plan.buffers));
  most = all_reduce(ranks, most, Operation::maximum);
  if (most == 1) return 1;
  ranks.together([&] {
    for (const Plan& plan : plans) {
      const std::set<void*> distinct(plan.buffers.begin(), plan.buffers.end());
      if (std::ssize(plan.buffers) != most || std::ssize(distinct) != most ||
          distinct.contains(nullptr)) {
        fail(Failure::invalid_argument, "one plan lists ", most,
             " buffers, so each must list as many, all different and none null");
      }
      for (const auto* blocks : {&plan.sends, &plan.receives}) {
        for (const Block& block : *blocks) {
          if (is_empty(block) || address(block.data) >= address(plan.buffers[0])) continue;
          fail(Failure::invalid_argument, "a plan lists buffers, but a block is not in the first");
        }
      }
    }
  });
  return most;
}

/// The plans with their blocks moved from the first buffer to another.
std::vector<Plan> moved_to(std::size_t buffer, std::vector<Plan> plans) {
  for (Plan& plan : plans) {
    for (auto* blocks : {&plan.sends, &plan.receives}) {
      for (Block& block : *blocks) {
        if (buffer == 0 || is_empty(block)) continue;
        block.data = static_cast<std::byte*>(plan.buffers[buffer]) +
                     (address(block.data) - address(plan.buffers[0]));
      }
    }
  }
  return plans;
}

/// The two ends of a path may both be this rank's, and each buffer's exchange has the path again.
void add_path(std::vector<Path>& paths, const Leg& leg) {
  const int own = leg.port->endpoint;
  const Path path{leg.sending ? own : leg.peer, leg.sending ? leg.peer : own, leg.transport,
                  leg.packed, leg.reason};
  const auto known = std::ranges::find_if(paths, [&](const Path& other) {
    return other.from == path.from && other.to == path.to && other.transport == path.transport;
  });
  if (known == paths.end()) {
    paths.push_back(path);
  } else if (path.reason.size() > known->reason.size()) {
    known->reason = path.reason;  // Only one of them has told of a detour.
  }
}

}  // namespace

Exchange::Exchange(const Fabric& fabric, const std::vector<Plan>& plans) {
  const Substitution substitution = fabric.network()->routing.demand == Transport::automatic
                                        ? Substitution::allowed
                                        : Substitution::forbidden;
  const std::size_t count = count_buffers(fabric.communicator(), plans);
  for (std::size_t buffer = 0; buffer < count; ++buffer) {
    states_.push_back(
        std::make_unique<State>(fabric.network(), moved_to(buffer, plans), substitution));
    for (const Leg& leg : states_.back()->schedule().legs) add_path(paths_, leg);
  }
  if (!plans.empty()) buffers_ = plans.front().buffers;
}

Exchange::Exchange(Exchange&&) noexcept = default;
Exchange& Exchange::operator=(Exchange&&) noexcept = default;
Exchange::~Exchange() = default;

void Exchange::start(const void* buffer) {
  if (states_[current_]->started()) {
    fail(Failure::invalid_argument, "an exchange was started again before it finished");
  }
  const auto listed = std::ranges::find(buffers_, buffer);
  if (buffer != nullptr && listed == buffers_.end()) {
    fail(Failure::invalid_argument,
         "an exchange was started on a buffer that its plan does not list");
  }
  current_ = buffer != nullptr ? listed - buffers_.begin() : 0;
  states_[current_]->start();
}

void Exchange::finish() { states_[current_]->finish(); }

const std::vector<Path>& Exchange::paths() const { return paths_; }

std::vector<Transport> Exchange::transports() const {
  std::set<Transport> used;
  for (const Path& path : paths_) {
    if (path.from != path.to) used.insert(path.transport);
  }
  return {used.begin(), used.end()};
}

const std::string& Exchange::capture_obstacle() const {
  const auto hindered = std::ranges::find_if(
      states_, [](const auto& state) { return !state->capture_obstacle().empty(); });
  return (hindered != states_.end() ? *hindered : states_.front())->capture_obstacle();
}

}  // namespace ferry

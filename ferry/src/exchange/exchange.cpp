#include "ferry/exchange.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "exchange/exchange_state.hpp"
#include "ferry/trace.hpp"

namespace ferry {

Exchange::State::State(std::shared_ptr<Network> network, const std::vector<Plan>& plans,
                       Substitution substitution)
    : network_(std::move(network)), schedule_(negotiate(*network_, plans, substitution)) {
  char shares = 0;
  network_->ranks.together([&] {
    std::vector<const Leg*> grouped;
    for (const Leg& leg : schedule_.legs) {
      if (leg.transport == Transport::nccl) {
        grouped.push_back(&leg);
      } else {
        links_.push_back((leg.direct() ? make_direct_link : make_message_link)(*network_, leg));
      }
      if (leg.transport == Transport::ipc) shares = 1;
    }
    if (!grouped.empty()) links_.push_back(make_nccl_link(*network_, grouped));
  });
  const std::vector<char> sharers = network_->ranks.all_gather_value(shares);
  shared_ = std::ranges::count(sharers, 1) > 0;
}

Exchange::State::~State() {
  std::erase(network_->started, this);
  if (started_) network_->member().fall_out_of_step();
  network_->retire(shared_, [&] {
    for (Leg& leg : schedule_.legs) {
      leg.transfers.clear();
      leg.peer_event.reset();
    }
  });
}

void Exchange::State::start() {
  const TraceRange range("ferry exchange start");
  if (started_) fail(Failure::invalid_argument, "an exchange was started again before it finished");
  network_->or_report([&] {
    network_->member().require_in_step();
    started_ = true;
    for (const Port& port : schedule_.ports) {
      if (port.ready) port.ready->record(*port.stream);
    }
    for (const auto& link : links_) {
      link->start();
      unfinished_.push_back(link.get());
    }
    network_->started.push_back(this);
    network_->progress();
  });
}

void Exchange::State::advance() {
  std::erase_if(unfinished_, [](Link* link) { return link->advance(); });
}

void Exchange::State::finish() {
  const TraceRange range("ferry exchange finish");
  if (!started_) fail(Failure::invalid_argument, "an exchange was finished before it started");
  network_->wait("an exchange", [&] { return unfinished_.empty(); });
  network_->or_report([&] {
    for (const auto& link : links_) link->finish();
  });
  std::erase(network_->started, this);
  started_ = false;
}

std::vector<Transport> Exchange::State::transports() const {
  std::set<Transport> used;
  for (const Leg& leg : schedule_.legs) {
    if (leg.peer != leg.port->endpoint) used.insert(leg.transport);
  }
  return {used.begin(), used.end()};
}

Exchange::Exchange(const Fabric& fabric, const std::vector<Plan>& plans)
    : state_(std::make_unique<State>(fabric.network(), plans,
                                     fabric.network()->routing.demand == Transport::automatic
                                         ? Substitution::allowed
                                         : Substitution::forbidden)) {}

Exchange::Exchange(Exchange&&) noexcept = default;
Exchange& Exchange::operator=(Exchange&&) noexcept = default;
Exchange::~Exchange() = default;

void Exchange::start() { state_->start(); }
void Exchange::finish() { state_->finish(); }
std::vector<Transport> Exchange::transports() const { return state_->transports(); }

}  // namespace ferry

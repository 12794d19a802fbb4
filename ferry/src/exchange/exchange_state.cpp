#include "exchange/exchange_state.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/archive.hpp"
#include "ferry/trace.hpp"

namespace ferry {
namespace {

/// A graph holds only what is in streams, so it cannot hold a leg in which a host takes part.
std::string capture_obstacle_of(const Network& network, const Leg& leg) {
  const std::string start = text("the data ", name_of(leg), " goes by ", to_string(leg.transport));
  if (leg.port->engines == nullptr) return text(start, " in host memory");
  if (leg.transport == Transport::nccl || leg.flag != nullptr) return "";
  if (leg.transport == Transport::ipc) {
    return text(start, " and is ordered by the hosts, because ", network.why_no_flags);
  }
  if (leg.transport != Transport::p2p) return text(start, ", which the host drives");
  return network.is_local(leg.peer) ? "" : text(start, " between threads, whose hosts must meet");
}

}  // namespace

Exchange::State::State(std::shared_ptr<Network> network, const std::vector<Plan>& plans,
                       Substitution substitution)
    : network_(std::move(network)), schedule_(match_plans(*network_, plans)) {
  connect_legs(*network_, schedule_, substitution);
  network_->ranks.together([&] {
    add_packers();
    add_links();
  });
  share_findings();
}

void Exchange::State::add_packers() {
  for (const Port& port : schedule_.ports) {
    Packers packers{
        &port, {port.engines, Packer::Direction::pack}, {port.engines, Packer::Direction::unpack}};
    bool used = false;
    for (Leg& leg : schedule_.legs) {
      if (leg.port != &port || !leg.message) continue;
      Packer& packer = leg.sending ? packers.outgoing : packers.incoming;
      const std::string obstacle = packer.add(leg.regions, leg.message->data());
      if (!obstacle.empty())
        leg.reason += "; it is packed by copies and not by a kernel: " + obstacle;
      used = true;
    }
    packers.outgoing.prepare();
    packers.incoming.prepare();
    if (used) packers_.push_back(std::move(packers));
  }
}

void Exchange::State::add_links() {
  std::vector<const Leg*> grouped;
  std::map<int, std::vector<const Leg*>> flagged;
  for (const Leg& leg : schedule_.legs) {
    if (leg.transport == Transport::nccl) {
      grouped.push_back(&leg);
    } else if (leg.flag != nullptr) {
      flagged[leg.port->endpoint].push_back(&leg);
    } else if (!leg.packed_to_itself()) {
      links_.push_back((leg.direct() ? make_direct_link : make_message_link)(*network_, leg));
    }
  }
  for (const auto& [endpoint, legs] : flagged) links_.push_back(make_flag_link(*network_, legs));
  if (!grouped.empty()) links_.push_back(make_nccl_link(*network_, grouped));
}

/// Gives all ranks the same view of what is shared, what cannot be captured, and what fell back.
void Exchange::State::share_findings() {
  bool shares = false;
  std::string obstacle;
  for (const Leg& leg : schedule_.legs) {
    shares |= leg.transport == Transport::ipc;
    if (obstacle.empty()) obstacle = capture_obstacle_of(*network_, leg);
  }
  std::string mine = packed(shares, obstacle);
  for (const auto& [transport, reason] : schedule_.fallbacks) mine += packed(transport, reason);
  bool noted = false;
  for (const std::string& message : network_->ranks.all_gather(mine)) {
    Reader reader(message);
    reader.read(shares, obstacle);
    shared_ |= shares;
    if (capture_obstacle_.empty()) capture_obstacle_ = obstacle;
    if (reader.empty() || std::exchange(noted, true)) continue;
    network_->note_fallback({reader.next<Transport>(), reader.next<std::string>()});
    network_->has_staged_stand_in = true;
  }
}

Exchange::State::~State() {
  std::erase(network_->started, this);
  if (started_) network_->member().fall_out_of_step();
  network_->retire(shared_, [&] {
    // The last unpacking may still be queued in the caller's stream.
    for (const Packers& packers : packers_) {
      if (packers.port->engines != nullptr) packers.port->engines->context.synchronize();
    }
    for (Leg& leg : schedule_.legs) leg.close();
  });
}

void Exchange::State::check_capture() const {
  const auto captured = [](const Port& port) { return port.stream && is_capturing(*port.stream); };
  if (std::ranges::none_of(schedule_.ports, captured)) return;
  const auto refuse = [](const auto&... reason) {
    fail(Failure::unavailable, "a CUDA graph cannot capture this exchange: ", reason...);
  };
  if (!capture_obstacle_.empty()) {
    refuse(capture_obstacle_,
           "; run it between graphs, or use nccl, or ipc with a GPU for each rank");
  }
  if (!std::ranges::all_of(schedule_.ports, captured)) {
    refuse(
        "only some of this rank's streams are in the capture; join the others to it with events");
  }
  for (const State* other : network_->started) {
    if (std::ranges::none_of(other->schedule_.ports, captured) ||
        !other->capture_obstacle_.empty()) {
      refuse("another exchange is under way outside the capture; finish that one first");
    }
  }
}

void Exchange::State::start() {
  const TraceRange range("ferry exchange start");
  check_capture();
  network_->or_report([&] {
    network_->member().require_in_step();
    started_ = true;
    for (const Packers& packers : packers_) packers.outgoing.run(packers.port->work());
    for (const Port& port : schedule_.ports) {
      if (port.ready && !links_.empty()) port.ready->record(*port.stream);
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
    for (const Packers& packers : packers_) packers.incoming.run(packers.port->work());
  });
  std::erase(network_->started, this);
  started_ = false;
}

}  // namespace ferry

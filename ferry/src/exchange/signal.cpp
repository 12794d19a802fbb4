// Each endpoint records one of two events in turn. It comes back to the first only after its peers
// have posted again, and so have issued their waits on it.

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>

#include "core/archive.hpp"
#include "exchange/network.hpp"
#include "exchange/sharing.hpp"
#include "ferry/trace.hpp"
#include "ferry/window.hpp"

namespace ferry {
namespace {

using Marks = std::array<SharedEvent, 2>;

struct Post {
  int endpoint = 0;
  std::optional<Stream> stream;
  std::set<int> unheard;  ///< Peers that have yet to list this endpoint.
  Marks marks;
  std::vector<Marks> peer_marks;
};

/// Another rank with a peer of ours, which has to hear on the host that we have recorded.
struct Neighbour {
  std::shared_ptr<const int> tag;
  int peer_tag = 0;
  Request incoming;
  Request outgoing;
};

}  // namespace

struct Signal::State {
  explicit State(std::shared_ptr<Network> owner) : network(std::move(owner)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (posted && !neighbours.empty()) network->member().fall_out_of_step();
    network->retire(network->ranks.size() > 1, [&] {
      for (Post& post : posts) post.peer_marks.clear();
    });
  }

  void add(int endpoint, const SignalPlan& plan, std::vector<std::string>& outgoing) {
    Post& post = posts.emplace_back();
    post.endpoint = endpoint;
    post.stream = network->borrow(endpoint, plan.stream);
    post.unheard.insert(plan.peers.begin(), plan.peers.end());
    post.unheard.erase(endpoint);
    const auto by_ipc = [&](int peer) {
      return network->routing.route(endpoint, peer) == Transport::ipc;
    };
    for (const int peer : post.unheard) {
      std::ignore = network->site(peer);
      if (network->routing.addressable(endpoint, peer)) continue;
      fail(Failure::unavailable, "endpoints ", endpoint, " and ", peer,
           " cannot signal each other: their transport is ",
           to_string(network->routing.route(endpoint, peer)));
    }
    const bool exported = std::ranges::any_of(post.unheard, by_ipc);
    for (SharedEvent& mark : post.marks) {
      if (post.stream) mark = make_event(post.stream->context(), exported);
    }
    for (const int peer : post.unheard) {
      const int rank = network->site(peer).rank;
      outgoing[rank] += packed(endpoint, peer, tag_for(rank));
      for (const SharedEvent& mark : post.marks) {
        put(outgoing[rank], mark ? export_event(mark, by_ipc(peer)) : EventTicket{});
      }
    }
  }

  int tag_for(int rank) {
    if (rank == network->ranks.rank()) return 0;
    std::shared_ptr<const int>& tag = neighbours[rank].tag;
    if (!tag) tag = network->member().wire().reserve_tag();
    return *tag;
  }

  void accept(Reader& reader) {
    const int peer = reader.next<int>();
    Post& post = posts.at(reader.next<int>() - network->first_local);
    const int tag = reader.next<int>();
    const auto tickets = reader.next<std::array<EventTicket, 2>>();
    if (post.unheard.erase(peer) == 0) {
      fail(Failure::invalid_argument, "endpoint ", peer, " signals ", post.endpoint,
           ", which does not list it");
    }
    if (!network->is_local(peer)) neighbours[network->site(peer).rank].peer_tag = tag;
    if (!post.stream) return;
    const Context& context = post.stream->context();
    post.peer_marks.push_back(
        {import_event(context, tickets[0]), import_event(context, tickets[1])});
  }

  std::shared_ptr<Network> network;
  std::deque<Post> posts;
  std::map<int, Neighbour> neighbours;
  int turn = 0;
  bool posted = false;
};

Signal::Signal(const Fabric& fabric, const std::vector<SignalPlan>& plans)
    : state_(std::make_unique<State>(fabric.network())) {
  const Communicator& ranks = fabric.communicator();
  std::vector<std::string> outgoing(ranks.size());
  ranks.together([&] {
    state_->network->require_one_each(plans.size(), "plans");
    int endpoint = fabric.first_local();
    for (const SignalPlan& plan : plans) state_->add(endpoint++, plan, outgoing);
  });
  const std::vector<std::string> incoming = ranks.all_to_all(outgoing);
  ranks.together([&] {
    for (const std::string& message : incoming) {
      for (Reader reader(message); !reader.empty();) state_->accept(reader);
    }
  });
}

Signal::Signal(Signal&&) noexcept = default;
Signal& Signal::operator=(Signal&&) noexcept = default;
Signal::~Signal() = default;

void Signal::post() {
  State& s = *state_;
  if (s.posted) fail(Failure::invalid_argument, "a signal was posted twice without a wait");
  s.network->or_report([&] {
    Member& member = s.network->member();
    member.require_in_step();
    s.posted = true;
    for (const Post& post : s.posts) {
      if (post.stream) post.marks[s.turn]->record(*post.stream);
    }
    for (auto& [rank, neighbour] : s.neighbours) {
      const int process = member.seat(rank).process;
      neighbour.incoming = member.wire().receive(process, *neighbour.tag, nullptr, 0);
      neighbour.outgoing = member.wire().send(process, neighbour.peer_tag, nullptr, 0);
    }
  });
}

void Signal::wait() {
  const TraceRange range("ferry signal wait");
  State& s = *state_;
  if (!s.posted) fail(Failure::invalid_argument, "a signal was awaited before it was posted");
  s.network->wait("a signal", [&] {
    return std::ranges::all_of(s.neighbours, [](auto& entry) {
      return entry.second.incoming.done() && entry.second.outgoing.done();
    });
  });
  for (const Post& post : s.posts) {
    for (const Marks& marks : post.peer_marks) post.stream->wait(*marks[s.turn]);
  }
  s.turn ^= 1;
  s.posted = false;
}

}  // namespace ferry

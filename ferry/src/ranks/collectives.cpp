// Built from single messages, so that they work between threads and can be interrupted.

#include "core/archive.hpp"
#include "ferry/communicator.hpp"
#include "ranks/member.hpp"

namespace ferry {
namespace {

struct Outgoing {
  int to;
  std::string_view bytes;
};

/// Sends the outgoing strings and returns one from each source: first the sizes, then the bytes.
std::vector<std::string> trade(Member& member, const std::vector<Outgoing>& outgoing,
                               const std::vector<int>& sources, const char* what) {
  std::vector<std::size_t> sent_sizes(outgoing.size());
  std::vector<std::size_t> sizes(sources.size());
  std::vector<std::string> incoming(sources.size());
  std::vector<Request> requests;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    member.receive(requests, sources[i], &sizes[i], sizeof(std::size_t));
  }
  for (std::size_t i = 0; i < outgoing.size(); ++i) {
    sent_sizes[i] = outgoing[i].bytes.size();
    member.send(requests, outgoing[i].to, &sent_sizes[i], sizeof(std::size_t));
  }
  member.wait(what, requests);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    incoming[i].resize(sizes[i]);
    member.receive(requests, sources[i], incoming[i].data(), sizes[i]);
  }
  for (const auto& [to, bytes] : outgoing) member.send(requests, to, bytes.data(), bytes.size());
  member.wait(what, requests);
  return incoming;
}

std::vector<int> everyone(int size) {
  std::vector<int> ranks(size);
  for (int rank = 0; rank < size; ++rank) ranks[rank] = rank;
  return ranks;
}

}  // namespace

void Communicator::barrier() const {
  for (int distance = 1; distance < size(); distance *= 2) {
    trade(*member_, {{(rank() + distance) % size(), {}}}, {(rank() - distance + size()) % size()},
          "a barrier");
  }
}

std::string Communicator::broadcast(std::string_view bytes, int root) const {
  std::ignore = member_->seat(root);
  const int place = (rank() - root + size()) % size();  // In a binary tree.
  std::string value(place == 0 ? bytes : "");
  if (place > 0) {
    value = std::move(trade(*member_, {}, {((place - 1) / 2 + root) % size()}, "a broadcast")[0]);
  }
  std::vector<Outgoing> children;
  for (const int child : {2 * place + 1, 2 * place + 2}) {
    if (child < size()) children.push_back({(child + root) % size(), value});
  }
  trade(*member_, children, {}, "a broadcast");
  return value;
}

std::vector<std::string> Communicator::gather(std::string_view bytes, int root) const {
  return trade(*member_, {{root, bytes}}, everyone(rank() == root ? size() : 0), "a gather");
}

std::vector<std::string> Communicator::all_gather(std::string_view bytes) const {
  return Reader(broadcast(packed(gather(bytes)))).next<std::vector<std::string>>();
}

std::vector<std::string> Communicator::all_to_all(const std::vector<std::string>& outgoing) const {
  if (static_cast<int>(outgoing.size()) != size()) {
    fail(Failure::invalid_argument, "an all-to-all of ", size(), " ranks got ", outgoing.size(),
         " parts");
  }
  std::vector<Outgoing> parts;
  for (const int to : everyone(size())) parts.push_back({to, outgoing[to]});
  return trade(*member_, parts, everyone(size()), "an all-to-all");
}

void Communicator::send(int to, const void* data, std::size_t bytes) const {
  std::vector<Request> requests;
  member_->send(requests, to, &bytes, sizeof bytes, Member::Lane::caller);
  member_->send(requests, to, data, bytes, Member::Lane::caller);
  member_->wait("a message to be received", requests);
}

void Communicator::receive(int from, void* data, std::size_t bytes) const {
  std::size_t sent = 0;
  std::vector<Request> requests;
  member_->receive(requests, from, &sent, sizeof sent, Member::Lane::caller);
  member_->wait("a message", requests);
  if (sent != bytes) {
    const std::string message =
        text("rank ", from, " sent ", sent, " bytes, but rank ", rank(), " expected ", bytes);
    report_failure(message);
    fail(Failure::invalid_argument, message);
  }
  member_->receive(requests, from, data, bytes, Member::Lane::caller);
  member_->wait("a message", requests);
}

void Communicator::together(const std::function<void()>& work) const {
  std::string outcome;
  try {
    work();
  } catch (const Error& error) {
    outcome = packed(static_cast<int>(error.failure()), std::string(error.what()));
  } catch (const std::bad_alloc&) {
    outcome = packed(static_cast<int>(Failure::out_of_memory), std::string("out of host memory"));
  } catch (const std::exception& error) {
    outcome = packed(static_cast<int>(Failure::peer), std::string(error.what()));
  }
  std::string first;
  for (const std::string& other : gather(outcome)) {
    if (first.empty()) first = other;
  }
  first = broadcast(first);
  if (first.empty()) return;
  Reader reader(first);
  const auto failure = static_cast<Failure>(reader.next<int>());
  member_->note_agreed_failure();
  throw Error(failure, reader.next<std::string>());
}

}  // namespace ferry

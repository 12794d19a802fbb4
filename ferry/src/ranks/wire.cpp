#include "ranks/wire.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/text.hpp"

namespace ferry {
namespace {

constexpr int failure_tag = 0;

}  // namespace

void Request::swap(Request& other) noexcept {
  std::swap(wire_, other.wire_);
  std::swap(posting_, other.posting_);
  std::swap(handle_, other.handle_);
  std::swap(is_receive_, other.is_receive_);
}

Request& Request::operator=(Request&& other) noexcept {
  Request(std::move(other)).swap(*this);
  return *this;
}

Request::~Request() {
  if (wire_ == nullptr) return;
  if (posting_) {
    wire_->withdraw(*posting_);
  } else {
    wire_->library_->forget(handle_, is_receive_);
  }
}

bool Request::done() {
  // MPI disposes of a request that fails, so it counts as gone while the test may throw.
  Wire* wire = std::exchange(wire_, nullptr);
  if (wire == nullptr || (posting_ ? posting_->matched.load() : wire->library_->test(handle_))) {
    return true;
  }
  wire_ = wire;
  return false;
}

Wire::Wire(std::shared_ptr<mpi::Library> library, mpi::Handle comm)
    : library_(std::move(library)),
      comm_(library_->duplicate(comm)),
      process_(library_->rank(comm_)),
      nodes_(library_->node_leaders(comm_)),
      largest_tag_(library_->largest_tag()) {
  // A leader comes before the rest of its node, so it is numbered before they look it up.
  int count = 0;
  for (int process = 0; process < processes(); ++process) {
    nodes_[process] = nodes_[process] == process ? count++ : nodes_[nodes_[process]];
  }
  listener_ = receive(mpi::any_process, failure_tag, incoming_.data(), incoming_.size());
}

Wire::~Wire() {
  if (!library_) return;
  if (left_early_) report_failure("another rank stopped after an error");
  listener_ = {};
  if (!failed_) library_->release(comm_);
}

std::shared_ptr<Wire> Wire::duplicate() const {
  return library_ ? std::make_shared<Wire>(library_, comm_) : std::make_shared<Wire>();
}

Request Wire::send(int to, int tag, const void* data, std::size_t bytes) {
  if (to == process_) return post(tag, const_cast<void*>(data), bytes, false);
  Request request;
  request.handle_ = library_->send(comm_, to, tag, data, static_cast<int>(bytes));
  request.wire_ = this;
  return request;
}

Request Wire::receive(int from, int tag, void* data, std::size_t bytes) {
  if (from == process_) return post(tag, data, bytes, true);
  Request request;
  request.handle_ = library_->receive(comm_, from, tag, data, static_cast<int>(bytes));
  request.wire_ = this;
  request.is_receive_ = true;
  return request;
}

Request Wire::post(int tag, void* data, std::size_t bytes, bool is_receive) {
  const std::scoped_lock lock(mailbox_mutex_);
  auto& waiting = mailbox_[tag];
  Request request;
  if (waiting.empty() || waiting.front()->is_receive == is_receive) {
    request.posting_ = std::make_unique<Request::Posting>(data, bytes, tag, is_receive);
    waiting.push_back(request.posting_.get());
    request.wire_ = this;
    return request;
  }
  Request::Posting& other = *waiting.front();
  if (other.bytes != bytes) {
    fail(Failure::communication, "a message of ", other.bytes, " bytes met one of ", bytes);
  }
  waiting.pop_front();
  if (bytes > 0) std::memcpy(is_receive ? data : other.data, is_receive ? other.data : data, bytes);
  other.matched = true;
  return request;
}

void Wire::withdraw(const Request::Posting& posting) noexcept {
  const std::scoped_lock lock(mailbox_mutex_);
  std::erase(mailbox_.find(posting.tag)->second, &posting);
}

std::shared_ptr<const int> Wire::reserve_tag() {
  const std::scoped_lock lock(mailbox_mutex_);
  if (free_tags_.empty()) {
    if (last_tag_ == largest_tag_) fail(Failure::unavailable, "MPI has no more tags for transfers");
    free_tags_.push_back(++last_tag_);
  }
  const int tag = free_tags_.back();
  free_tags_.pop_back();
  return {new int(tag), [this](const int* released) {
            const std::unique_ptr<const int> owned(released);
            const std::scoped_lock again(mailbox_mutex_);
            free_tags_.push_back(*released);
          }};
}

void Wire::check() {
  const std::scoped_lock lock(failure_mutex_);
  if (!failed_ && library_ && listener_.done()) {
    failed_ = true;
    failure_ = incoming_;
    library_->skip_finalize();
  }
  if (failed_) throw Error(Failure::peer, failure_.data());
}

void Wire::report_failure(const std::string& message) noexcept {
  const std::scoped_lock lock(failure_mutex_);
  if (std::exchange(failed_, true)) return;
  message.copy(failure_.data(), failure_.size() - 1);
  if (!library_) return;
  library_->skip_finalize();
  for (int other = 0; other < processes(); ++other) {
    try {
      if (other != process_)
        std::ignore = send(other, failure_tag, failure_.data(), failure_.size());
    } catch (const Error&) {
      continue;  // That process may be the one that died. The rest must still hear.
    }
  }
}

}  // namespace ferry

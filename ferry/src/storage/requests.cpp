#include "storage/requests.hpp"

#include <chrono>
#include <utility>

#include "storage/stream_order.hpp"

namespace ferry {

bool FileRequest::State::done() const {
  return passed ? passed->done()
                : ended.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void FileRequest::State::attempt(const std::function<void()>& work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    const auto* known = dynamic_cast<const Error*>(&error);
    failure = known != nullptr ? known->failure() : Failure::io;
    message = error.what();
  }
}

bool FileRequest::done() const { return !state_ || state_->done(); }

void FileRequest::wait() const {
  if (!state_) return;
  state_->reported = true;
  state_->ended.wait();
  if (state_->failure) throw Error(*state_->failure, state_->message);
}

FileRequest Requests::start_in_background(const Stream& after, FileTransfer transfer) {
  const std::scoped_lock lock(mutex_);
  prepare(false);
  if (!background_) {
    background_stream_.emplace(file_.storage().context);
    background_.emplace();
  }
  const auto ready = std::make_shared<Event>(after.context());
  ready->record(after);
  const auto request = std::make_shared<FileRequest::State>();
  request->ended =
      background_->push([this, &state = *request, ready, transfer = std::move(transfer)] {
        state.attempt([&] {
          ready->synchronize();
          file_.transfer(*background_stream_, transfer);
        });
      });
  return FileRequest(running_.emplace_back(request));
}

FileRequest Requests::start_in_stream(const Stream& stream, FileTransfer transfer) {
  const std::scoped_lock lock(mutex_);
  prepare(true);
  // The request before may be in another stream, and has the staging buffer until it ends.
  if (!running_.empty()) stream.wait(running_.back()->passed.value());
  const auto request = std::make_shared<FileRequest::State>();
  const Event& passed = request->passed.emplace(stream.context());
  auto conclude = queue_in_stream(file_, stream, std::move(transfer), staging_);
  // Whoever first waits for the request runs this.
  request->ended = std::async(std::launch::deferred,
                              [&state = *request, &passed, conclude = std::move(conclude)] {
                                state.attempt([&] {
                                  passed.synchronize();
                                  conclude();
                                });
                              });
  running_.push_back(request);
  passed.record(stream);
  return FileRequest(request);
}

void Requests::prepare(bool in_stream) {
  while (!running_.empty() &&
         (running_.front()->passed.has_value() != in_stream || running_.front()->done())) {
    retire_first();
  }
}

void Requests::retire_first() {
  const Request request = std::move(running_.front());
  running_.pop_front();
  request->ended.wait();
  if (request->failure && !request->reported) failed_.push_back(request);
}

void Requests::wait() {
  const std::scoped_lock lock(mutex_);
  while (!running_.empty()) retire_first();
}

void Requests::report_failure() {
  const std::scoped_lock lock(mutex_);
  for (const Request& request : std::exchange(failed_, {})) {
    if (!request->reported) FileRequest(request).wait();
  }
}

}  // namespace ferry

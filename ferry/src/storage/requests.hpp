#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <mutex>
#include <optional>

#include "core/serial_queue.hpp"
#include "ferry/memory.hpp"
#include "storage/device_file.hpp"

namespace ferry {

struct FileRequest::State {
  [[nodiscard]] bool done() const;
  /// Runs `work`, and keeps its failure as plain data, so that threads share no exception object.
  void attempt(const std::function<void()>& work) noexcept;

  std::shared_future<void> ended;
  std::optional<Failure> failure;  ///< Valid once the transfer has ended, as is `message`.
  std::string message;
  std::optional<Event> passed;  ///< Follows a transfer that is in a stream.
  std::atomic<bool> reported = false;
};

/// The transfers of one file that run while the caller goes on. They run in the order given.
class Requests {
 public:
  explicit Requests(DeviceFile& file) : file_(file) {}
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;
  ~Requests() { wait(); }

  FileRequest start_in_background(const Stream& after, FileTransfer transfer);
  FileRequest start_in_stream(const Stream& stream, FileTransfer transfer);

  /// Waits for all of them, whether they succeed or fail.
  void wait();
  /// Throws the first failure that no caller has seen.
  void report_failure();

 private:
  using Request = std::shared_ptr<FileRequest::State>;

  /// Makes ready for a request: drops those that are done, and waits for any of the other kind.
  void prepare(bool in_stream);
  void retire_first();

  DeviceFile& file_;
  std::mutex mutex_;
  std::deque<Request> running_;
  std::deque<Request> failed_;
  PinnedBuffer staging_;
  std::optional<Stream> background_stream_;
  std::optional<SerialQueue> background_;
};

}  // namespace ferry

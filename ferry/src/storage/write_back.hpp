#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "core/serial_queue.hpp"
#include "ferry/storage.hpp"
#include "storage/posix_file.hpp"

namespace ferry {

/// Starts the disk on ranges that have reached the page cache, so that a flush has little left to
/// do. It has a thread of its own, because the request blocks while the disk's queue is full.
class WriteBack {
 public:
  explicit WriteBack(const PosixFile& file) : file_(file) {}
  WriteBack(const WriteBack&) = delete;
  WriteBack& operator=(const WriteBack&) = delete;
  /// Leaves the ranges that are still waiting to the system.
  ~WriteBack() { closing_ = true; }

  /// Returns at once. Any thread may call it.
  void start(FileRange range) {
    std::call_once(started_, [&] { queue_.emplace(); });
    queue_->push([this, range] {
      if (!closing_) file_.start_flush(range.offset, range.bytes);
    });
  }

 private:
  const PosixFile& file_;
  std::atomic<bool> closing_ = false;
  std::once_flag started_;
  std::optional<SerialQueue> queue_;
};

}  // namespace ferry

#pragma once

#include <atomic>
#include <csignal>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace sonotile::core {

/// Takes SIGINT, SIGTERM and SIGUSR1 on a thread of its own. Make it before any other thread,
/// because threads inherit which signals they block.
class StopSignals {
 public:
  /// If `deferred`, a signal only sets received(). Otherwise it ends the process as usual.
  explicit StopSignals(bool deferred);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  [[nodiscard]] bool received() const { return received_; }
  /// Adds a file to those that are not to outlive a process that a signal ends.
  void remove_on_signal(std::string path);

 private:
  void listen();

  bool deferred_;
  sigset_t signals_{};
  std::atomic<bool> received_ = false;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::vector<std::string> unfinished_;
  std::thread listener_;
};

}  // namespace sonotile::core

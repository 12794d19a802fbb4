#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/grid.hpp"

namespace sonotile::core {

/// Runs loops on a fixed set of threads, of which the caller is one. It is not OpenMP, whose
/// variables k-Wave's wrappers set to values that would pin every thread to one core.
class ThreadPool {
 public:
  /// Called with an item's number, and the number of the thread that has it.
  using Task = std::function<void(Index item, int thread)>;

  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// Returns when every item is done, and throws what one of them threw. Each thread works through
  /// its own share of consecutive items, which is the same in every such loop, and then takes
  /// what others have left, from their ends.
  void for_each(Index items, const Task& task);

  /// Within a task: whether its thread is likely to get the following item too.
  [[nodiscard]] bool goes_on(int thread) const { return shares_[thread].left > 0; }

  /// Cuts [0, count) into pieces that are worth a thread's while.
  void for_pieces(Index count, const std::function<void(Range)>& task);

 private:
  struct alignas(64) Share {
    Index begin = 0;
    std::atomic<Index> end = 0;
    /// Whoever lowers it from above zero has the right to one item.
    std::atomic<Index> left = 0;

    bool claim() { return left.load() > 0 && left.fetch_sub(1) > 0; }
  };

  void serve(int thread);
  void work(int thread);
  void stop();

  const Task* task_ = nullptr;
  std::vector<Share> shares_;
  std::atomic<int> round_ = 0;
  std::atomic<int> busy_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::vector<std::thread> workers_;
};

}  // namespace sonotile::core

#include "base/thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include "base/error.hpp"

namespace sonotile::core {
namespace {

/// The wait between stages is as long as one task at most, so look for a while before sleeping.
/// Yielding keeps that cheap when there are more threads than processors.
int wait_for_change(const std::atomic<int>& value, int old) {
  using Clock = std::chrono::steady_clock;
  const auto bedtime = Clock::now() + std::chrono::microseconds(500);
  while (value.load() == old && Clock::now() < bedtime) std::this_thread::yield();
  value.wait(old);
  return value.load();
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) {
      workers_.emplace_back([this, thread] { serve(thread); });
    }
  } catch (const std::system_error& error) {
    stop();
    throw Error("{}: cannot start {} threads: {}", setting("threads"), threads, error.what());
  }
  shares_ = std::vector<Share>(workers_.size() + 1);
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  task_ = nullptr;
  ++round_;
  round_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::for_each(Index items, const Task& task) {
  if (items == 1) {
    task(0, 0);
    return;
  }
  task_ = &task;
  for (int thread = 0; thread < threads(); ++thread) {
    Share& share = shares_[thread];
    share.begin = items * thread / threads();
    share.end = items * (thread + 1) / threads();
    share.left = share.end - share.begin;
  }
  busy_ = threads() - 1;
  ++round_;
  round_.notify_all();
  work(0);
  for (int busy = busy_; busy != 0;) busy = wait_for_change(busy_, busy);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::for_pieces(Index count, const std::function<void(Range)>& task) {
  constexpr Index piece = Index{1} << 16;
  for_each(ceil_div(count, piece),
           [&](Index item, int) { task({item * piece, std::min(count, (item + 1) * piece)}); });
}

void ThreadPool::serve(int thread) {
  for (int round = wait_for_change(round_, 0); task_ != nullptr;
       round = wait_for_change(round_, round)) {
    work(thread);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void ThreadPool::work(int thread) {
  try {
    for (Share& own = shares_[thread]; own.claim();) (*task_)(own.begin++, thread);
    for (int other = 1; other < threads(); ++other) {
      Share& share = shares_[(thread + other) % threads()];
      while (share.claim()) (*task_)(--share.end, thread);
    }
  } catch (...) {
    const std::scoped_lock lock(failure_mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
}

}  // namespace sonotile::core

#include "api/side_by_side.hpp"

#include <algorithm>
#include <condition_variable>
#include <thread>
#include <utility>

#include "api/result_arrays.hpp"

namespace sonotile::api {
namespace {

/// A thread for each lane, which take one rank's shots in order.
class Crew {
 public:
  Crew(std::span<const std::unique_ptr<Lane>> lanes, const ferry::Communicator& ranks,
       std::span<const Shot> shots)
      : shots_(shots),
        stride_(ranks.size()),
        most_ahead_(2 * std::ssize(lanes) * stride_),
        next_(ranks.rank()),
        outcomes_(shots.size()) {
    try {
      for (const auto& lane : lanes) threads_.emplace_back([this, &own = *lane] { serve(own); });
    } catch (...) {
      stop();
      throw;
    }
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { stop(); }

  [[nodiscard]] Index steps_done() const { return steps_done_; }

  /// Waits for a moment at most, and says whether one of this rank's shots has ended.
  [[nodiscard]] bool has_ended(Index shot) {
    std::unique_lock lock(mutex_);
    awaited_ = shot;
    changed_.notify_all();
    return changed_.wait_for(lock, std::chrono::milliseconds(50),
                             [&] { return outcomes_[shot].ended; });
  }

  [[nodiscard]] Result take(Index shot) {
    if (outcomes_[shot].failure) std::rethrow_exception(outcomes_[shot].failure);
    return std::move(outcomes_[shot].result);
  }

 private:
  struct Outcome {
    Result result;
    std::exception_ptr failure;
    bool ended = false;
  };

  void stop() {
    {
      const std::scoped_lock lock(mutex_);
      stopped_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void serve(Lane& lane) {
    for (std::unique_lock lock(mutex_);;) {
      // Results that the caller has not taken yet must not pile up.
      changed_.wait(lock, [&] { return stopped_ || next_ < awaited_ + most_ahead_; });
      if (stopped_ || next_ >= std::ssize(shots_)) return;
      const Index shot = std::exchange(next_, next_ + stride_);
      lock.unlock();
      Outcome outcome = run(lane, shots_[shot]);
      lock.lock();
      outcomes_[shot] = std::move(outcome);
      changed_.notify_all();
    }
  }

  Outcome run(Lane& lane, const Shot& shot) {
    Outcome outcome{.ended = true};
    try {
      Index counted = 0;
      outcome.result = lane.run(shot, stride_ == 1, [&](Index steps) {
        steps_done_ += steps - std::exchange(counted, steps);
        return !stopped_;
      });
    } catch (...) {
      outcome.failure = std::current_exception();
    }
    return outcome;
  }

  std::span<const Shot> shots_;
  Index stride_;
  Index most_ahead_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Index next_;
  Index awaited_ = 0;
  std::vector<Outcome> outcomes_;
  std::atomic<bool> stopped_ = false;
  std::atomic<Index> steps_done_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace

int lanes_for(Index points, std::optional<int> cpu_threads, Index room) {
  const Index wanted = cpu_threads ? (points <= Index{1} << 20 ? *cpu_threads : 1)
                                   : std::min<Index>(4, (Index{1} << 23) / points);
  return static_cast<int>(std::max<Index>(1, std::min(wanted, room)));
}

void run_side_by_side(std::span<const std::unique_ptr<Lane>> lanes,
                      const ferry::Communicator& ranks, std::span<const Shot> shots,
                      const std::function<void(const Shot&, Result)>& deliver,
                      const Progress& progress) {
  struct News {
    Index steps_done;
    bool ended;
    bool cancelled;
  };
  Index total = 0;
  for (const Shot& shot : shots) total += shot.steps;
  Crew crew(lanes, ranks, shots);
  bool cancelled = false;
  for (Index shot = 0; shot < std::ssize(shots); ++shot) {
    const auto owner = static_cast<int>(shot % ranks.size());
    const bool owns = owner == ranks.rank();
    for (bool ended = false; !ended;) {
      ended = owns && crew.has_ended(shot);
      const std::vector<News> news =
          ranks.all_gather_value(News{crew.steps_done(), ended, cancelled});
      if (std::ranges::any_of(news, &News::cancelled)) {
        throw Error(ErrorKind::cancelled, "the run was cancelled");
      }
      Index done = 0;
      for (const News& theirs : news) done += theirs.steps_done;
      cancelled = !progress(done, total);
      ended = news[owner].ended;
    }
    Result result;
    on_every_rank(ranks, [&] {
      if (owns) result = crew.take(shot);
    });
    share_result(result, ranks, owner);
    deliver(shots[shot], std::move(result));
  }
  if (std::ranges::max(ranks.all_gather_value(cancelled ? 1 : 0)) == 1) {
    throw Error(ErrorKind::cancelled, "the run was cancelled");
  }
}

}  // namespace sonotile::api

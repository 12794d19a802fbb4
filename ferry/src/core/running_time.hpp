#pragma once

#include <algorithm>
#include <chrono>

namespace ferry {

/// Measures a wait, less the time for which the process was stopped, as when a scheduler suspends
/// a job. No clock leaves that time out, so the waiting loop reads this often, and a long gap
/// between two readings counts as a short one.
class RunningTime {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds longest_gap{100};

  Clock::duration elapsed() {
    const Clock::time_point now = Clock::now();
    total_ += std::min<Clock::duration>(now - last_, longest_gap);
    last_ = now;
    return total_;
  }

 private:
  Clock::time_point last_ = Clock::now();
  Clock::duration total_{};
};

}  // namespace ferry

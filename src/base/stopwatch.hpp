#pragma once

#include <chrono>
#include <utility>

namespace sonotile::core {

class Stopwatch {
 public:
  /// Seconds since the start or the last lap.
  double lap() {
    const Clock::time_point last = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - last).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

}  // namespace sonotile::core

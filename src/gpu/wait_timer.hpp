#pragma once

#include <deque>
#include <ferry/stream.hpp>

namespace sonotile::core::gpu {

/// Adds up the time that a stream spends between begin and end, without ever waiting for it.
class WaitTimer {
 public:
  /// The time counts `weight` times.
  void begin(const ferry::Stream& stream, double weight);
  void end(const ferry::Stream& stream);
  /// Of the waits that are over.
  [[nodiscard]] double seconds();

 private:
  struct Interval {
    ferry::Event begin;
    ferry::Event end;
    double weight = 1;
  };

  void harvest();

  std::deque<Interval> pending_;
  std::deque<Interval> spare_;
  double seconds_ = 0;
};

}  // namespace sonotile::core::gpu

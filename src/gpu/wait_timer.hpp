#pragma once

#include <deque>
#include <ferry/stream.hpp>

namespace sonotile::core::gpu {

/// Adds up the time that a stream spends between begin and end, without ever waiting for it.
class WaitTimer {
 public:
  void begin(const ferry::Stream& stream);
  void end(const ferry::Stream& stream);
  /// Of the waits that are over.
  [[nodiscard]] double seconds();

 private:
  struct Interval {
    ferry::Event begin;
    ferry::Event end;
  };

  void harvest();

  std::deque<Interval> pending_;
  std::deque<Interval> spare_;
  double seconds_ = 0;
};

}  // namespace sonotile::core::gpu

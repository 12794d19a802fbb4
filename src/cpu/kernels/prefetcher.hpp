#pragma once

#include <bit>
#include <cstdint>

#include "cpu/kernels.hpp"
#include "cpu/kernels/lanes.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

/// Fetches memory into the second-level cache from within a task's loops, spread evenly over the
/// task. A core has few fetches in flight, so a burst of them would stop its arithmetic meanwhile.
class Prefetcher {
 public:
  explicit Prefetcher(Worker& worker) : worker_(worker), pace_(worker.prefetch_pace) {}

  /// What is wanted last is fetched first. A wish that finds no room is dropped.
  template <typename T>
  void want(const T* first, Index count) {
    if (count == 0 || waiting_ == capacity) return;
    if (run_.next < run_.end) runs_[waiting_++] = run_;
    run_.next = reinterpret_cast<std::uintptr_t>(first);
    run_.end = run_.next + count * sizeof(T);
    wanted_bytes_ += count * Index{sizeof(T)};
  }

  /// A chance to fetch, during work that takes about as long as so many points of a round.
  template <int Points>
  SONOTILE_INLINE void advance() {
    // At full pace, about a quarter of the bytes that the round passes through.
    constexpr int lines = std::bit_floor(Points * lanes / 24U + 1);
    offered_bytes_ += lines * line_bytes;
    credit_ += pace_;
    if (credit_ < Worker::full_pace) return;
    credit_ -= Worker::full_pace;
    fetch<lines>();
  }

  /// Fetches the rest at once, and sets the pace that would have just sufficed for the next task.
  void finish() {
    while (run_.next < run_.end || waiting_ > 0) fetch<2>();
    if (!worker_.goes_on) return;
    const Index pace = Worker::full_pace * wanted_bytes_ / (offered_bytes_ + 1) + 1;
    worker_.prefetch_pace = static_cast<int>(least<Index>(pace, Worker::full_pace));
  }

 private:
  static constexpr Index line_bytes = 64;
  static constexpr int capacity = 2048;

  /// Addresses, which may pass the end of an array.
  struct Run {
    std::uintptr_t next;
    std::uintptr_t end;
  };

  template <int Strided>
  SONOTILE_INLINE void fetch() {
    if (run_.next >= run_.end) {
      if (waiting_ == 0) return;
      run_ = runs_[--waiting_];
    }
    SONOTILE_UNROLL
    for (int line = 0; line < Strided; ++line) {
      __builtin_prefetch(reinterpret_cast<const void*>(run_.next + line * line_bytes), 0, 2);
    }
    run_.next += Strided * line_bytes;
  }

  Worker& worker_;
  int pace_;
  int credit_ = 0;
  Index offered_bytes_ = 0;
  Index wanted_bytes_ = 0;
  Run run_{};
  int waiting_ = 0;
  Run runs_[capacity];
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

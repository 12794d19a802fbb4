#pragma once

// The emulator's version of gpu/kernels/cluster.cuh.

#include "emulator/runtime.hpp"

namespace sonotile::core::gpu {

template <typename T>
T* in_block(int block, T* own) {
  return static_cast<T*>(emulator::in_block(block, own));
}

template <typename T>
T read_from(int block, const T* own) {
  return *in_block(block, const_cast<T*>(own));
}

inline void release_shared() {}

inline void meet_cluster(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  emulator::synchronize_cluster(file, line);
}

class ClusterBarrier {
 public:
  void open(unsigned signals) {
    signals_ = missing_ = signals;
    parity_ = 0;
    bytes_ = 0;
  }
  void announce(unsigned bytes) { count(1, static_cast<int>(bytes)); }
  void signal(int block) { in_block(block, this)->count(1, 0); }

  template <typename T>
  void send(int block, T* own, T value) {
    *in_block(block, own) = value;
    in_block(block, this)->count(0, -static_cast<int>(sizeof value));
  }

  void wait(unsigned parity, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    emulator::await_change(&parity_, parity, file, line);
  }

 private:
  void count(int signals, int bytes) {
    missing_ -= signals;
    bytes_ += bytes;
    if (missing_ != 0 || bytes_ != 0) return;
    missing_ = signals_;
    parity_ ^= 1;
  }

  unsigned char signals_;
  unsigned char missing_;
  unsigned char parity_;
  int bytes_;
};

/// Clusters run one after another, so one that waits for another would wait for ever.
inline void await_word(const volatile unsigned* word, unsigned value,
                       const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (*word == value) return;
  const unsigned char never = 0;
  emulator::await_change(&never, 0, file, line);
}

}  // namespace sonotile::core::gpu

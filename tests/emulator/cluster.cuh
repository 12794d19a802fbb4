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
inline void acquire_shared() {}

inline void meet_cluster(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  emulator::synchronize_cluster(file, line);
}

class ClusterBarrier {
 public:
  void open() {
    announced_ = false;
    parity_ = 0;
    bytes_ = 0;
  }
  void announce(unsigned bytes) {
    announced_ = true;
    count(static_cast<int>(bytes));
  }

  template <typename T>
  void send(int block, T* own, T value) {
    *in_block(block, own) = value;
    in_block(block, this)->count(-static_cast<int>(sizeof value));
  }

  void wait(unsigned parity, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    emulator::await_change(&parity_, parity, file, line);
  }

 private:
  void count(int bytes) {
    bytes_ += bytes;
    if (!announced_ || bytes_ != 0) return;
    announced_ = false;
    parity_ ^= 1;
  }

  bool announced_;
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

#pragma once

#include "gpu/kernels/device.cuh"

// Counters by which the blocks of one kernel hand data to each other. One thread acts for its
// block, between two barriers.

namespace sonotile::core::gpu {

/// Adds one, once all that the block has stored can be seen.
SONOTILE_INLINE void release_counter(unsigned* counter) {
#ifdef __CUDA_ARCH__
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
#else
  atomicAdd(counter, 1U);
#endif
}

/// Afterwards the block sees all that was stored by those who have been counted.
SONOTILE_INLINE unsigned acquire_counter(const unsigned* counter) {
#ifdef __CUDA_ARCH__
  unsigned count;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
  return count;
#else
  return *counter;
#endif
}

/// Orders nothing, and so leaves the L1 cache as it is.
SONOTILE_INLINE unsigned peek_at_counter(const unsigned* counter) {
#ifdef __CUDA_ARCH__
  unsigned count;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
  return count;
#else
  return *counter;
#endif
}

SONOTILE_INLINE void wait_for_counter(const unsigned* counter, unsigned count) {
  while (peek_at_counter(counter) < count) __nanosleep(100);
  acquire_counter(counter);
}

}  // namespace sonotile::core::gpu

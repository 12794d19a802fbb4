#pragma once

#include "gpu/kernels/device.cuh"

// The instructions of compute capability 9.0 by which the blocks of a cluster share their memory.
// They need PTX 8.6. The emulator has its own version of all this.
//
// A full barrier of the cluster waits for every store to global memory, and empties the L1 cache.
// A relaxed one, between fences for shared memory alone, does neither.

#ifdef __CUDA_ARCH__

namespace sonotile::core::gpu {

SONOTILE_INLINE unsigned shared_address(const void* own) {
  return static_cast<unsigned>(__cvta_generic_to_shared(own));
}

/// Of the same place in another block of the cluster.
SONOTILE_INLINE unsigned address_in(int block, const void* own) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(own)), "r"(block));
  return address;
}

SONOTILE_INLINE Bin read_from(int block, const Bin* own) {
  Bin value;
  asm volatile("ld.shared::cluster.v2.f32 {%0, %1}, [%2];"
               : "=f"(value.re), "=f"(value.im)
               : "r"(address_in(block, own))
               : "memory");
  return value;
}

/// Lets other blocks see the thread's stores to shared memory, once they have met it.
SONOTILE_INLINE void release_shared() {
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
}

/// Lets the thread see what other blocks have released.
SONOTILE_INLINE void acquire_shared() {
  asm volatile("fence.acquire.sync_restrict::shared::cluster.cluster;" ::: "memory");
}

/// Waits for all threads of the cluster, and orders no data.
SONOTILE_INLINE void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::
                   : "memory");
}

/// Lies in shared memory. A phase ends once its block has announced some bytes, and they have come.
class ClusterBarrier {
 public:
  SONOTILE_INLINE void open() {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(this)) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }

  SONOTILE_INLINE void announce(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.relaxed.cta.shared::cta.b64 _, [%0], %1;" ::"r"(
                     shared_address(this)),
                 "r"(bytes)
                 : "memory");
  }

  /// Stores a value in another block, whose barrier counts its bytes.
  SONOTILE_INLINE void send(int block, Bin* own, Bin value) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];" ::
            "r"(address_in(block, own)),
        "f"(value.re), "f"(value.im), "r"(address_in(block, this))
        : "memory");
  }

  /// For the end of the phase whose number has this parity.
  SONOTILE_INLINE void wait(unsigned parity) {
    for (unsigned ended = 0; ended == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 p, [%1], %2; "
          "selp.u32 %0, 1, 0, p; }"
          : "=r"(ended)
          : "r"(shared_address(this)), "r"(parity)
          : "memory");
    }
    acquire_shared();
  }

 private:
  unsigned long long state_;
};

/// Waits until another cluster has stored `value`.
SONOTILE_INLINE void await_word(const volatile unsigned* word, unsigned value) {
  while (*word != value) __nanosleep(100);
}

}  // namespace sonotile::core::gpu

#endif

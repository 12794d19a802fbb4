#pragma once

#include "gpu/kernels/arguments.hpp"

extern __shared__ float2 shared_memory[];

namespace sonotile::core::gpu {

/// Stands for an enumerator of any type in the generated traits.
struct Enumerator {
  int number;

  template <typename Enum>
  constexpr operator Enum() const {
    return static_cast<Enum>(number);
  }
};

/// For data that no kernel writes.
template <typename T>
SONOTILE_INLINE T constant(const T* value) {
  return __ldg(value);
}

SONOTILE_INLINE Bin constant(const Bin* bin) {
  const float2 value = __ldg(reinterpret_cast<const float2*>(bin));
  return {value.x, value.y};
}

/// The same address, which the compiler cannot match with an earlier one. It would otherwise hold
/// a table's values in registers from one transform to the next, and spill what matters.
template <typename T>
SONOTILE_INLINE const T* afresh(const T* address) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+l"(address));
#endif
  return address;
}

/// Likewise, so that what depends on the number is not worked out ahead of a loop.
SONOTILE_INLINE int afresh(int number) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(number));
#endif
  return number;
}

/// Reads the thread's index anew, so that a loop need not keep in registers all that depends on it.
SONOTILE_INLINE int thread_afresh() {
  unsigned thread = threadIdx.x;
#ifdef __CUDA_ARCH__
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread < 1024);
#endif
  return static_cast<int>(thread);
}

SONOTILE_INLINE Bin load_past_l1(const Bin* bin) {
  const float2 value = __ldcg(reinterpret_cast<const float2*>(bin));
  return {value.x, value.y};
}

/// A Final value is the first to leave the L2 cache, which keeps room for those that are read soon.
template <bool Final>
SONOTILE_INLINE void put(float* address, float value) {
  if constexpr (Final) {
    __stcs(address, value);
  } else {
    *address = value;
  }
}

template <bool Final>
SONOTILE_INLINE void put(Bin* address, Bin value) {
  if constexpr (Final) {
    __stcs(reinterpret_cast<float2*>(address), make_float2(value.re, value.im));
  } else {
    *address = value;
  }
}

SONOTILE_INLINE void prefetch_to_l2([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Every kernel begins with this. It lets the next one be launched while this one runs, and waits
/// until the one before has ended.
SONOTILE_INLINE void follow_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

SONOTILE_INLINE unsigned block_number(const LineArguments& line) {
  return line.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

/// For an ItemWork, or one of the jobs in engine/field_work.hpp.
template <typename Job>
SONOTILE_INLINE void run_items(const Job& job) {
  for (Index item = blockIdx.x; item < job.items(); item += gridDim.x) {
    job.run(item, static_cast<int>(threadIdx.x), point_threads);
  }
}

struct Math {
  static SONOTILE_INLINE float log2(float x) { return __log2f(x); }
  static SONOTILE_INLINE float exp2(float x) { return exp2f(x); }
};

}  // namespace sonotile::core::gpu

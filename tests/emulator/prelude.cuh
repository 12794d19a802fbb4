#pragma once

// What NVRTC gives a program without any include, for a host compiler.

#include "emulator/cluster.cuh"
#include "emulator/runtime.hpp"

#define __CUDACC_RTC__ 1

// __global__ and __cluster_dims__ stay in the preprocessed text, for host_compiler.cpp to find.
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))

#define threadIdx (::sonotile::core::emulator::current.thread)
#define blockIdx (::sonotile::core::emulator::current.block)
#define blockDim (::sonotile::core::emulator::current.block_size)
#define gridDim (::sonotile::core::emulator::current.grid_size)

// `extern __shared__ float2 shared_memory[];` declares a pointer to an array, which the scheduler
// sets. Other shared variables serve one block at a time, and so no cluster.
#define __shared__ __thread
#define shared_memory (*emulated_shared_memory)

using size_t = decltype(sizeof 0);

struct alignas(8) float2 {
  float x, y;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

__shared__ float2 shared_memory[];

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  sonotile::core::emulator::synchronize_block(false, file, line);
}
inline int __syncthreads_or(int predicate, const char* file = __builtin_FILE(),
                            int line = __builtin_LINE()) {
  return sonotile::core::emulator::synchronize_block(predicate != 0, file, line);
}
inline void __syncwarp(unsigned mask = ~0U, const char* file = __builtin_FILE(),
                       int line = __builtin_LINE()) {
  sonotile::core::emulator::synchronize_warp(mask, file, line);
}

template <typename T>
T __ldg(const T* address) {
  return *address;
}
#define __ldcs __ldg
#define __ldcg __ldg
template <typename T, typename Value>
void __stcs(T* address, Value value) {
  *address = value;
}

/// Blocks run one after another, so one that waits for another would wait for ever.
inline void __nanosleep(unsigned /*nanoseconds*/) { __builtin_trap(); }

inline unsigned atomicAdd(unsigned* address, unsigned value) {
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}
inline unsigned long long atomicCAS(unsigned long long* address, unsigned long long expected,
                                    unsigned long long value) {
  return __sync_val_compare_and_swap(address, expected, value);
}
inline long long atomicMin(long long* address, long long value) {
  long long old = __atomic_load_n(address, __ATOMIC_RELAXED);
  while (value < old && !__atomic_compare_exchange_n(address, &old, value, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
  return old;
}

extern "C" {
float sqrtf(float);
float sinf(float);
float cosf(float);
float exp2f(float);
float log2f(float);
float fabsf(float);
float hypotf(float, float);
float atan2f(float, float);
float fminf(float, float);
float fmaxf(float, float);
float fmaf(float, float, float);
double sqrt(double);
double pow(double, double);
void* memcpy(void*, const void*, unsigned long);
}
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline float rsqrtf(float x) { return 1.0F / sqrtf(x); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }

namespace sonotile::core::emulator {

/// Calls a kernel with the values that `parameters` point to.
template <typename... Parameters>
struct Unpack {
  template <typename Kernel, typename... Values>
  static void call(Kernel kernel, void** /*parameters*/, const Values&... values) {
    kernel(values...);
  }
};
template <typename First, typename... Rest>
struct Unpack<First, Rest...> {
  template <typename Kernel, typename... Values>
  static void call(Kernel kernel, void** parameters, const Values&... values) {
    // The caller's copy may lie at any alignment.
    alignas(First) char bytes[sizeof(First)];
    __builtin_memcpy(bytes, *parameters, sizeof(First));
    Unpack<Rest...>::call(kernel, parameters + 1, values..., *reinterpret_cast<First*>(bytes));
  }
};

/// The body of one GPU thread.
template <typename... Parameters>
void run_thread(void (*kernel)(Parameters...), void** parameters) {
  emulated_shared_memory = static_cast<float2(*)[]>(current.shared);
  current.kernels_shared = reinterpret_cast<void**>(&emulated_shared_memory);
  Unpack<Parameters...>::call(kernel, parameters);
}

}  // namespace sonotile::core::emulator

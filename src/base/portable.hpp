#pragma once

// For code that both NVRTC and the host compiler take.
#ifdef __CUDACC_RTC__
#define SONOTILE_INLINE __forceinline__
#define SONOTILE_UNROLL _Pragma("unroll")
#define SONOTILE_ROLLED _Pragma("unroll 1")
#else
#define SONOTILE_INLINE inline __attribute__((always_inline))
#define SONOTILE_UNROLL _Pragma("GCC unroll 16")
#define SONOTILE_ROLLED
#endif

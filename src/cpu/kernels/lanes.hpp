#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>

#include "base/fft/complex.hpp"
#include "base/index.hpp"

// The vector of the instruction set that this file is being compiled for.

namespace sonotile::core::cpu::SONOTILE_ISA {

#if defined(__AVX512F__)
inline constexpr int lanes = 16;
#elif defined(__AVX2__)
inline constexpr int lanes = 8;
#else
inline constexpr int lanes = 4;
#endif

using Floats [[gnu::vector_size(lanes * sizeof(float))]] = float;
using Ints [[gnu::vector_size(lanes * sizeof(int))]] = int;
/// A bin of each of `lanes` lines.
using Bins = fft::Complex<Floats>;

/// Unlike memcpy, a store through this type tells the compiler that only floats change.
using UnalignedFloats [[gnu::vector_size(sizeof(Floats)), gnu::aligned(alignof(float))]] = float;

SONOTILE_INLINE Floats load(const float* from) {
  return *reinterpret_cast<const UnalignedFloats*>(from);
}

SONOTILE_INLINE void store(float* to, Floats values) {
  *reinterpret_cast<UnalignedFloats*>(to) = values;
}

/// std::min could be shared between instruction sets.
template <typename T>
T least(T a, T b) {
  return a < b ? a : b;
}

SONOTILE_INLINE Floats broadcast(float value) { return value - Floats{}; }

#if defined(__AVX512F__)
SONOTILE_INLINE Floats load(const float* from, int count) {
  return _mm512_maskz_loadu_ps((1U << count) - 1, from);
}
SONOTILE_INLINE void store(float* to, Floats values, int count) {
  _mm512_mask_storeu_ps(to, (1U << count) - 1, values);
}
#elif defined(__AVX2__)
SONOTILE_INLINE __m256i first_lanes(int count) {
  return reinterpret_cast<__m256i>(Ints{0, 1, 2, 3, 4, 5, 6, 7} < count);
}
SONOTILE_INLINE Floats load(const float* from, int count) {
  return _mm256_maskload_ps(from, first_lanes(count));
}
SONOTILE_INLINE void store(float* to, Floats values, int count) {
  _mm256_maskstore_ps(to, first_lanes(count), values);
}
#else
SONOTILE_INLINE Floats load(const float* from, int count) {
  Floats values{};
  for (int lane = 0; lane < count; ++lane) values[lane] = from[lane];
  return values;
}
SONOTILE_INLINE void store(float* to, Floats values, int count) {
  for (int lane = 0; lane < count; ++lane) to[lane] = values[lane];
}
#endif

/// table[labels[lane]] in the first `count` lanes.
SONOTILE_INLINE Floats gather(const float* table, const unsigned char* labels, int count) {
  float values[lanes];
  for (int lane = 0; lane < count; ++lane) values[lane] = table[labels[lane]];
  return load(values, count);
}

/// The same in all lanes.
SONOTILE_INLINE Floats gather(const float* table, const unsigned char* labels) {
  // Segments are mostly wide, and a gather is slow.
  using Word = std::conditional_t<lanes == 4, std::uint32_t, std::uint64_t>;
  Word first = 0;
  Word last = 0;
  __builtin_memcpy(&first, labels, sizeof first);
  __builtin_memcpy(&last, labels + lanes - sizeof last, sizeof last);
  if (first == last && first == (first << 8U | labels[0])) return broadcast(table[labels[0]]);
#if defined(__AVX512F__)
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(labels));
  return _mm512_mask_i32gather_ps(Floats{}, 0xffff, _mm512_maskz_cvtepu8_epi32(0xffff, bytes),
                                  table, sizeof(float));
#elif defined(__AVX2__)
  return _mm256_i32gather_ps(table, _mm256_cvtepu8_epi32(_mm_loadu_si64(labels)), sizeof(float));
#else
  return Floats{table[labels[0]], table[labels[1]], table[labels[2]], table[labels[3]]};
#endif
}

/// Swaps the blocks of `Width` lanes that lie off the diagonal of each 2 by 2 group of them.
template <int Width, int... Lane>
SONOTILE_INLINE void swap_blocks(Floats (&rows)[lanes], std::integer_sequence<int, Lane...> order) {
  SONOTILE_UNROLL
  for (int row = 0; row < lanes; ++row) {
    if ((row & Width) != 0) continue;
    const Floats upper = rows[row];
    const Floats lower = rows[row + Width];
    rows[row] =
        __builtin_shufflevector(upper, lower, ((Lane & Width) ? lanes + Lane - Width : Lane)...);
    rows[row + Width] =
        __builtin_shufflevector(upper, lower, ((Lane & Width) ? lanes + Lane : Lane + Width)...);
  }
  if constexpr (2 * Width < lanes) swap_blocks<2 * Width>(rows, order);
}

/// The same for widths 1 and 2 at once, in the shuffles that every instruction set has.
template <int... Lane>
SONOTILE_INLINE void transpose_quads(Floats* rows, std::integer_sequence<int, Lane...> /*order*/) {
  const auto zip = [](Floats a, Floats b, auto half) {
    return __builtin_shufflevector(a, b,
                                   (Lane / 4 * 4 + half() + Lane % 4 / 2 + Lane % 2 * lanes)...);
  };
  constexpr std::integral_constant<int, 0> low;
  constexpr std::integral_constant<int, 2> high;
  const Floats even_low = zip(rows[0], rows[2], low);
  const Floats even_high = zip(rows[0], rows[2], high);
  const Floats odd_low = zip(rows[1], rows[3], low);
  const Floats odd_high = zip(rows[1], rows[3], high);
  rows[0] = zip(even_low, odd_low, low);
  rows[1] = zip(even_low, odd_low, high);
  rows[2] = zip(even_high, odd_high, low);
  rows[3] = zip(even_high, odd_high, high);
}

template <int Lanes = lanes>
SONOTILE_INLINE void transpose(Floats (&rows)[Lanes]) {
  constexpr std::make_integer_sequence<int, Lanes> order;
  SONOTILE_UNROLL
  for (int row = 0; row < Lanes; row += 4) transpose_quads(rows + row, order);
  if constexpr (Lanes > 4) swap_blocks<4>(rows, order);
}

/// For positive normal numbers, to about a unit in the last place.
struct Math {
  static SONOTILE_INLINE Floats log2(Floats x) {
    // x = m 2^e with m between sqrt(1/2) and sqrt(2), and ln m = 2 atanh((m - 1) / (m + 1)).
    const Ints exponent = (reinterpret_cast<Ints>(x) - 0x3f3504f3) >> 23;
    const auto mantissa = reinterpret_cast<Floats>(reinterpret_cast<Ints>(x) - (exponent << 23));
    const Floats s = (mantissa - 1.0F) / (mantissa + 1.0F);
    const Floats s2 = s * s;
    const Floats series = ((s2 * (1.0F / 7) + 0.2F) * s2 + 1.0F / 3) * s2 + 1.0F;
    return __builtin_convertvector(exponent, Floats) +
           s * series * (2 * std::numbers::log2e_v<float>);
  }

  static SONOTILE_INLINE Floats exp2(Floats x) {
    const Ints whole = __builtin_convertvector(x + 256.5F, Ints) - 256;
    const Floats r = (x - __builtin_convertvector(whole, Floats)) * std::numbers::ln2_v<float>;
    Floats sum = r * (1.0F / 720) + 1.0F / 120;
    sum = sum * r + 1.0F / 24;
    sum = sum * r + 1.0F / 6;
    sum = sum * r + 0.5F;
    sum = (sum * r + 1.0F) * r + 1.0F;
    return reinterpret_cast<Floats>(reinterpret_cast<Ints>(sum) + (whole << 23));
  }
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

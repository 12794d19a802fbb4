#pragma once

#include "base/fft/butterfly.hpp"
#include "cpu/kernels/line_fft.hpp"

// One round of the transforms of `lanes` lines, of which one is in each lane.

namespace sonotile::core::cpu::SONOTILE_ISA {

template <bool Twiddled>
struct ButterflyInput {
  Strided points;
  const Bin* twiddles;

  SONOTILE_INLINE Bins operator[](int j) const {
    return Twiddled && j > 0 ? points.get(j) * twiddles[j - 1] : points.get(j);
  }
};

template <int Radix, bool Twiddled>
void unrolled_round(const Round& round, const Strided& from, const Strided& to, Prefetcher& ahead) {
  for (int b = 0; b < round.butterflies; ++b) {
    ahead.advance<Radix>();
    const ButterflyInput<Twiddled> in{from.of(round.from, b),
                                      round.twiddles + (Twiddled ? Index{b} * (Radix - 1) : 0)};
    if constexpr (fft::smallest_prime_factor(Radix) < Radix) {
      const Strided out = to.of(round.to, b);
      fft::factored_butterfly<Radix, Floats>(in, out);
    } else {
      Bins v[Radix];
      SONOTILE_UNROLL
      for (int j = 0; j < Radix; ++j) v[j] = in[j];
      fft::butterfly(v);
      const Strided out = to.of(round.to, b);
      SONOTILE_UNROLL
      for (int k = 0; k < Radix; ++k) out[k] = v[k];
    }
  }
}

/// fft::odd_prime_butterfly for a radix that is known only at run time.
inline void looped_round(const Round& round, const Strided& from, const Strided& to,
                         Prefetcher& ahead) {
  const int radix = round.radix;
  const int half = radix / 2;
  Bins sums[largest_looped_radix / 2 + 1];
  Bins differences[largest_looped_radix / 2 + 1];
  for (int b = 0; b < round.butterflies; ++b) {
    const ButterflyInput<true> in{from.of(round.from, b), round.twiddles + Index{b} * (radix - 1)};
    const Strided out = to.of(round.to, b);
    const Bins first = in[0];
    Bins total = first;
    for (int j = 1; j <= half; ++j) {
      sums[j] = in[j] + in[radix - j];
      differences[j] = in[j] - in[radix - j];
      total = total + sums[j];
    }
    out[0] = total;
    for (int k = 1; k <= half; ++k) {
      ahead.advance<4>();
      Bins even = first;
      Bins odd{};
      for (int j = 1, power = k; j <= half; ++j, power += k) {
        if (power >= radix) power -= radix;
        even = even + scaled(sums[j], round.roots[power].re);
        odd = odd + scaled(differences[j], round.roots[power].im);
      }
      out[k] = even + times_i(odd);
      out[radix - k] = even - times_i(odd);
    }
  }
}

using RoundFunction = void (*)(const Round&, const Strided& from, const Strided& to, Prefetcher&);

template <int... Less>
RoundFunction function_of(const Round& round, std::integer_sequence<int, Less...> /*radices*/) {
  static constexpr RoundFunction plain[] = {unrolled_round<Less + 1, false>...};
  static constexpr RoundFunction twiddled[] = {unrolled_round<Less + 1, true>...};
  if (round.radix > largest_unrolled_radix) return looped_round;
  return (round.twiddles == nullptr ? plain : twiddled)[round.radix - 1];
}

inline void run_round(const Round& round, const Strided& from, const Strided& to,
                      Prefetcher& ahead) {
  function_of(round, std::make_integer_sequence<int, largest_unrolled_radix>())(round, from, to,
                                                                                ahead);
}

}  // namespace sonotile::core::cpu::SONOTILE_ISA

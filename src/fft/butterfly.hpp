#pragma once

#include "fft/complex.hpp"

// Small forward transforms, unrolled so that values stay in registers and roots become constants.

namespace sonotile::fft {

/// exp(-2 pi i k / N) for each k, evaluated by the compiler.
template <int N>
struct Roots {
  float re[N]{};
  float im[N]{};

  constexpr Roots() {
    const double angle = -6.283185307179586477 / N;
    double step_re = 0;
    double step_im = 0;
    double term_re = 1;
    double term_im = 0;
    for (int order = 1; order < 36; ++order) {
      step_re += term_re;
      step_im += term_im;
      const double next_re = -term_im * angle / order;
      term_im = term_re * angle / order;
      term_re = next_re;
    }
    double root_re = 1;
    double root_im = 0;
    for (int k = 0; k < N; ++k) {
      re[k] = static_cast<float>(root_re);
      im[k] = static_cast<float>(root_im);
      const double next_re = root_re * step_re - root_im * step_im;
      root_im = root_re * step_im + root_im * step_re;
      root_re = next_re;
    }
  }
};

constexpr int smallest_prime_factor(int n) {
  for (int p = 2; p <= n / p; ++p) {
    if (n % p == 0) return p;
  }
  return n;
}

/// The whole power of n's smallest prime.
constexpr int leading_prime_power(int n) {
  const int prime = smallest_prime_factor(n);
  int power = prime;
  while (n / power % prime == 0) power *= prime;
  return power;
}

template <int N, typename T>
SONOTILE_INLINE void butterfly(Complex<T> (&v)[N]);

/// Pairs j with N - j, which leaves real coefficients and a quarter of the products.
template <int N, typename T>
SONOTILE_INLINE void odd_prime_butterfly(Complex<T> (&v)[N]) {
  constexpr Roots<N> roots;
  constexpr int half = N / 2;
  Complex<T> sums[half];
  Complex<T> differences[half];
  const Complex<T> first = v[0];
  SONOTILE_UNROLL
  for (int j = 0; j < half; ++j) {
    sums[j] = v[j + 1] + v[N - 1 - j];
    differences[j] = v[j + 1] - v[N - 1 - j];
    v[0] = v[0] + sums[j];
  }
  SONOTILE_UNROLL
  for (int k = 1; k <= half; ++k) {
    Complex<T> even = first + scaled(sums[0], roots.re[k]);
    Complex<T> odd = scaled(differences[0], roots.im[k]);
    SONOTILE_UNROLL
    for (int j = 1; j < half; ++j) {
      even = even + scaled(sums[j], roots.re[(j + 1) * k % N]);
      odd = odd + scaled(differences[j], roots.im[(j + 1) * k % N]);
    }
    v[k] = even + times_i(odd);
    v[N - k] = even - times_i(odd);
  }
}

/// A by B points. Coprime factors need no twiddles (Good and Thomas); others are Cooley and
/// Tukey's.
template <int A, int B, bool Coprime, typename T, typename In, typename Out>
SONOTILE_INLINE void composite_butterfly(const In& in, Out& out) {
  constexpr int n = A * B;
  constexpr Roots<n> roots;
  Complex<T> rows[A][B];
  SONOTILE_UNROLL
  for (int b = 0; b < B; ++b) {
    Complex<T> column[A];
    SONOTILE_UNROLL
    for (int a = 0; a < A; ++a) column[a] = in[Coprime ? (a * B + b * A) % n : a * B + b];
    butterfly(column);
    SONOTILE_UNROLL
    for (int a = 0; a < A; ++a) {
      const int k = Coprime ? 0 : a * b;
      if (k == 0) {
        rows[a][b] = column[a];
      } else if (4 * k == n) {
        rows[a][b] = {column[a].im, -column[a].re};
      } else {
        rows[a][b] = column[a] * Complex<float>{roots.re[k], roots.im[k]};
      }
    }
  }
  SONOTILE_UNROLL
  for (int a = 0; a < A; ++a) {
    butterfly(rows[a]);
    SONOTILE_UNROLL
    for (int b = 0; b < B; ++b) {
      const int k = a + A * b;
      out[k] = rows[a][Coprime ? k % B : b];
    }
  }
}

/// The forward transform of N points, where N is not prime. It takes each in[j] as late, and
/// gives each out[k] as early, as it can, which spares registers if they lie in memory.
template <int N, typename T, typename In, typename Out>
SONOTILE_INLINE void factored_butterfly(const In& in, Out& out) {
  constexpr int power = leading_prime_power(N);
  if constexpr (power < N) {
    composite_butterfly<power, N / power, true, T>(in, out);
  } else {
    constexpr int radix = N % 8 == 0 ? 4 : smallest_prime_factor(N);
    composite_butterfly<radix, N / radix, false, T>(in, out);
  }
}

/// The forward transform of N points, in place.
template <int N, typename T>
SONOTILE_INLINE void butterfly(Complex<T> (&v)[N]) {
  if constexpr (N == 2) {
    const Complex<T> first = v[0];
    v[0] = first + v[1];
    v[1] = first - v[1];
  } else if constexpr (N > 2) {
    if constexpr (smallest_prime_factor(N) == N) {
      odd_prime_butterfly(v);
    } else {
      factored_butterfly<N, T>(v, v);
    }
  }
}

}  // namespace sonotile::fft

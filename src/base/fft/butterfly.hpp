#pragma once

#include "base/fft/complex.hpp"
#include "base/fft/roots.hpp"

// Small forward transforms, unrolled so that values stay in registers and roots become constants.
// They expand packs rather than loop, because NVRTC unrolls loops late and slowly.

namespace sonotile::core::fft {

/// NVRTC has no std::integer_sequence.
template <int... I>
struct Indices {};

template <int N, int... I>
constexpr auto indices_below() {
  if constexpr (N == 0) {
    return Indices<I...>{};
  } else {
    return indices_below<N - 1, N - 1, I...>();
  }
}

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

/// Larger butterflies hold many of these, and NVRTC is slow to dissolve complex temporaries.
template <typename T>
SONOTILE_INLINE void four_point_butterfly(Complex<T> (&v)[4]) {
  const T even_sum_re = v[0].re + v[2].re;
  const T even_sum_im = v[0].im + v[2].im;
  const T even_difference_re = v[0].re - v[2].re;
  const T even_difference_im = v[0].im - v[2].im;
  const T odd_sum_re = v[1].re + v[3].re;
  const T odd_sum_im = v[1].im + v[3].im;
  const T odd_difference_re = v[1].re - v[3].re;
  const T odd_difference_im = v[1].im - v[3].im;
  v[0] = {even_sum_re + odd_sum_re, even_sum_im + odd_sum_im};
  v[1] = {even_difference_re + odd_difference_im, even_difference_im - odd_difference_re};
  v[2] = {even_sum_re - odd_sum_re, even_sum_im - odd_sum_im};
  v[3] = {even_difference_re - odd_difference_im, even_difference_im + odd_difference_re};
}

/// Bins K and N - K of odd_prime_butterfly.
template <int K, int N, typename T, int... J>
SONOTILE_INLINE void mirrored_bins(Complex<T> (&v)[N], const Complex<T>& first,
                                   const Complex<T>* sums, const Complex<T>* differences,
                                   Indices<J...> /*pairs*/) {
  const T even_re = (first.re + ... + (sums[J].re * root_re((J + 1) * K, N)));
  const T even_im = (first.im + ... + (sums[J].im * root_re((J + 1) * K, N)));
  const T odd_re = (... + (differences[J].re * root_im((J + 1) * K, N)));
  const T odd_im = (... + (differences[J].im * root_im((J + 1) * K, N)));
  v[K] = {even_re - odd_im, even_im + odd_re};
  v[N - K] = {even_re + odd_im, even_im - odd_re};
}

/// Pairs j with N - j, which leaves real coefficients and a quarter of the products.
template <int N, typename T, int... J>
SONOTILE_INLINE void odd_prime_butterfly(Complex<T> (&v)[N], Indices<J...> pairs) {
  const Complex<T> first = v[0];
  const Complex<T> sums[] = {(v[J + 1] + v[N - 1 - J])...};
  const Complex<T> differences[] = {(v[J + 1] - v[N - 1 - J])...};
  v[0] = (first + ... + sums[J]);
  (mirrored_bins<J + 1>(v, first, sums, differences, pairs), ...);
}

template <int N, int K, typename T>
SONOTILE_INLINE Complex<T> times_root(const Complex<T>& a) {
  if constexpr (K == 0) {
    return a;
  } else if constexpr (4 * K == N) {
    return {a.im, -a.re};
  } else if constexpr (8 * K == N) {
    return {(a.re + a.im) * root_re(1, 8), (a.im - a.re) * root_re(1, 8)};
  } else if constexpr (8 * K == 3 * N) {
    return {(a.im - a.re) * root_re(1, 8), (a.re + a.im) * -root_re(1, 8)};
  } else {
    return a * Complex<float>{root_re(K, N), root_im(K, N)};
  }
}

/// A by B points. Coprime factors need no twiddles (Good and Thomas); others are Cooley and
/// Tukey's.
template <int A, int B, bool Coprime, typename T>
class CompositeButterfly {
 public:
  template <typename In, typename Out>
  static SONOTILE_INLINE void transform(const In& in, Out& out) {
    transform(in, out, indices_below<A>(), indices_below<B>());
  }

 private:
  static constexpr int n = A * B;

  template <typename In, typename Out, int... Row, int... Column>
  static SONOTILE_INLINE void transform(const In& in, Out& out, Indices<Row...> each_row,
                                        Indices<Column...> each_column) {
    Complex<T> rows[A][B];
    (transform_column<Column>(in, rows, each_row), ...);
    (transform_row<Row>(rows[Row], out, each_column), ...);
  }

  template <int Column, typename In, int... Row>
  static SONOTILE_INLINE void transform_column(const In& in, Complex<T> (&rows)[A][B],
                                               Indices<Row...> /*each_row*/) {
    Complex<T> column[] = {in[(Row * B + Column * (Coprime ? A : 1)) % n]...};
    butterfly(column);
    ((rows[Row][Column] = times_root<n, (Coprime ? 0 : Row * Column)>(column[Row])), ...);
  }

  template <int Row, typename Out, int... Column>
  static SONOTILE_INLINE void transform_row(Complex<T> (&row)[B], Out& out,
                                            Indices<Column...> /*each_column*/) {
    butterfly(row);
    ((out[Row + A * Column] = row[Coprime ? (Row + A * Column) % B : Column]), ...);
  }
};

/// The forward transform of N points, where N is not prime. It takes each in[j] as late, and
/// gives each out[k] as early, as it can, which spares registers if they lie in memory.
template <int N, typename T, typename In, typename Out>
SONOTILE_INLINE void factored_butterfly(const In& in, Out& out) {
  constexpr int power = leading_prime_power(N);
  if constexpr (power < N) {
    CompositeButterfly<power, N / power, true, T>::transform(in, out);
  } else {
    constexpr int radix = N % 8 == 0 ? 4 : smallest_prime_factor(N);
    CompositeButterfly<radix, N / radix, false, T>::transform(in, out);
  }
}

/// The forward transform of N points, in place.
template <int N, typename T>
SONOTILE_INLINE void butterfly(Complex<T> (&v)[N]) {
  if constexpr (N == 2) {
    const Complex<T> first = v[0];
    v[0] = first + v[1];
    v[1] = first - v[1];
  } else if constexpr (N == 4) {
    four_point_butterfly(v);
  } else if constexpr (N > 2) {
    if constexpr (smallest_prime_factor(N) == N) {
      odd_prime_butterfly(v, indices_below<N / 2>());
    } else {
      factored_butterfly<N, T>(v, v);
    }
  }
}

}  // namespace sonotile::core::fft

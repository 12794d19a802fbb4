#pragma once

#include "base/portable.hpp"

namespace sonotile::core::fft {

/// T is float on the GPU, and a vector of floats, one for each line, on the CPU.
template <typename T>
struct alignas(2 * sizeof(T)) Complex {
  T re;
  T im;
};

template <typename T>
SONOTILE_INLINE Complex<T> operator+(const Complex<T>& a, const Complex<T>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <typename T>
SONOTILE_INLINE Complex<T> operator-(const Complex<T>& a, const Complex<T>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <typename T, typename U>
SONOTILE_INLINE Complex<T> operator*(const Complex<T>& a, const Complex<U>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <typename T, typename U>
SONOTILE_INLINE Complex<T> scaled(const Complex<T>& a, const U& factor) {
  return {a.re * factor, a.im * factor};
}

template <typename T>
SONOTILE_INLINE Complex<T> conjugate(const Complex<T>& a) {
  return {a.re, -a.im};
}

template <typename T>
SONOTILE_INLINE Complex<T> times_i(const Complex<T>& a) {
  return {-a.im, a.re};
}

/// Between two of these, a forward transform is an inverse one.
template <typename T>
SONOTILE_INLINE Complex<T> swapped(const Complex<T>& a) {
  return {a.im, a.re};
}

/// Two real rows travel as the real and imaginary parts of one complex line. These are one bin
/// of the half spectrum of each row.
template <typename T>
struct RowBins {
  Complex<T> first;
  Complex<T> second;
};

/// From bins k and N - k of the line to bin k of the rows.
template <typename T>
SONOTILE_INLINE RowBins<T> separate(const Complex<T>& bin, const Complex<T>& mirror) {
  return {scaled(bin + conjugate(mirror), 0.5F), scaled(times_i(conjugate(mirror) - bin), 0.5F)};
}

/// From bin k of the rows to bin k of the line.
template <typename T>
SONOTILE_INLINE Complex<T> combine(const RowBins<T>& rows) {
  return rows.first + times_i(rows.second);
}

/// From bin k of the rows to bin N - k of the line.
template <typename T>
SONOTILE_INLINE Complex<T> combine_mirror(const RowBins<T>& rows) {
  return conjugate(rows.first) + times_i(conjugate(rows.second));
}

}  // namespace sonotile::core::fft

namespace sonotile::core {
using Bin = fft::Complex<float>;
}  // namespace sonotile::core

#pragma once

// What ferry's kernels and the host code that launches them both know.

namespace ferry::kernels {

constexpr unsigned block_threads = 512;

/// The work of one block of threads in `ferry_pack`: some of the units of a box, which is `rows`
/// runs in each of its planes. A unit is what one thread moves, and is 1, 2, 4, 8 or 16 bytes.
struct alignas(16) Tile {
  char* box;
  char* packed;  ///< Where the box starts in the message.
  unsigned long long first_unit;
  unsigned long long run_units;
  unsigned long long rows;
  unsigned long long row_pitch;
  unsigned long long plane_pitch;
  unsigned units;
  unsigned unit_bytes;
};

// These follow `Operation` and `NumberType`, whose header a kernel cannot include.
enum : int { sum, minimum, maximum };
enum : int { float32, float64, int32, int64 };

#ifdef __CUDACC__
#define FERRY_ANYWHERE __host__ __device__
#else
#define FERRY_ANYWHERE
#endif

/// A NaN wins in every operation, so that a norm does not hide one.
template <typename T>
FERRY_ANYWHERE T combine(int operation, T a, T b) {
  if (operation == sum) return a + b;
  if (a != a) return a;  // NOLINT(misc-redundant-expression)
  return (operation == minimum ? a <= b : a >= b) ? a : b;
}

/// Combines value `index` of `parts` arrays, which lie one after another, in their order.
template <typename T>
FERRY_ANYWHERE void fold_as(int operation, void* output, const void* input,
                            unsigned long long count, int parts, unsigned long long index) {
  const T* values = static_cast<const T*>(input) + index;
  T result = *values;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int part = 1; part < parts; ++part) result = combine(operation, result, *(values += count));
  static_cast<T*>(output)[index] = result;
}

FERRY_ANYWHERE inline void fold(int type, int operation, void* output, const void* input,
                                unsigned long long count, int parts, unsigned long long index) {
  if (type == float32) fold_as<float>(operation, output, input, count, parts, index);
  if (type == float64) fold_as<double>(operation, output, input, count, parts, index);
  if (type == int32) fold_as<int>(operation, output, input, count, parts, index);
  if (type == int64) fold_as<long long>(operation, output, input, count, parts, index);
}

}  // namespace ferry::kernels

#pragma once

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

#include "base/embedding.hpp"
#include "base/portable.hpp"
#include "engine/slab_view.hpp"

// Jobs that prepare whole fields in a back end's memory. They depend on no problem, so one module
// serves every run. A job has `items()`, and `lanes` threads share the work of each item.

namespace sonotile::core {

/// The values are those of sonotile::NumberType.
enum class Number : unsigned char { u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64 };

/// Copies an array of any real type and strides into float32, with its first index fastest.
struct Import {
  const void* from = nullptr;
  Number type = Number::f32;
  Index size[3] = {1, 1, 1};
  /// In values.
  Index stride[3] = {};
  float* to = nullptr;

  /// An item takes so many values of the last index, which lie side by side in an array in C order.
  static constexpr Index depth = 8;

  [[nodiscard]] constexpr Index items() const { return size[1] * ceil_div(size[2], depth); }

  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    const auto plain = [](auto value) { return static_cast<float>(value); };
    switch (type) {
      case Number::u8:
        copy<unsigned char>(item, lane, lanes, plain);
        break;
      case Number::i8:
        copy<signed char>(item, lane, lanes, plain);
        break;
      case Number::u16:
        copy<unsigned short>(item, lane, lanes, plain);
        break;
      case Number::i16:
        copy<short>(item, lane, lanes, plain);
        break;
      case Number::u32:
        copy<unsigned>(item, lane, lanes, plain);
        break;
      case Number::i32:
        copy<int>(item, lane, lanes, plain);
        break;
      case Number::u64:
        copy<unsigned long>(item, lane, lanes, plain);
        break;
      case Number::i64:
        copy<long>(item, lane, lanes, plain);
        break;
      case Number::f16:
        copy<unsigned short>(item, lane, lanes, [](unsigned bits) { return half(bits); });
        break;
      case Number::bf16:
        copy<unsigned short>(item, lane, lanes,
                             [](unsigned bits) { return with_bits(bits << 16U); });
        break;
      case Number::f32:
        copy<float>(item, lane, lanes, plain);
        break;
      case Number::f64:
        copy<double>(item, lane, lanes, plain);
        break;
    }
  }

 private:
  static SONOTILE_INLINE float with_bits(unsigned bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

  static SONOTILE_INLINE float half(unsigned bits) {
    const unsigned exponent = bits >> 10U & 31U;
    const unsigned fraction = bits & 1023U;
    const float magnitude =
        exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F
                      : with_bits((exponent == 31 ? 255 : exponent + 112) << 23U | fraction << 13U);
    return bits >> 15U != 0 ? -magnitude : magnitude;
  }

  template <typename Stored, typename Convert>
  SONOTILE_INLINE void copy(Index item, int lane, int lanes, const Convert& convert) const {
    const Index y = item % size[1];
    const Index first = item / size[1] * depth;
    const Index end = first + depth < size[2] ? first + depth : size[2];
    const Stored* plane = static_cast<const Stored*>(from) + y * stride[1];
    const auto move = [&](Index x, Index z) {
      to[x + size[0] * (y + size[1] * z)] = convert(plane[x * stride[0] + z * stride[2]]);
    };
    if (stride[0] == 1) {
      for (Index z = first; z < end; ++z) {
        for (Index x = lane; x < size[0]; x += lanes) move(x, z);
      }
      return;
    }
    for (Index x = lane; x < size[0]; x += lanes) {
      for (Index z = first; z < end; ++z) move(x, z);
    }
  }
};

/// Picks some of a field's values.
struct Gather {
  const float* from = nullptr;
  const Index* positions = nullptr;
  Index count = 0;
  float* to = nullptr;

  static constexpr Index piece = 4096;

  [[nodiscard]] constexpr Index items() const { return ceil_div(count, piece); }
  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    for (Index i = item * piece + lane; i < (item + 1) * piece && i < count; i += lanes) {
      to[i] = from[positions[i]];
    }
  }
};

/// Copies a real field, and puts each of its points in its place.
struct Reordering {
  const float* from = nullptr;
  float* to = nullptr;
  Index count = 0;
  RowOrder order;

  static constexpr Index piece = 4096;

  [[nodiscard]] constexpr Index items() const { return ceil_div(count, piece); }
  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    for (Index i = item * piece + lane; i < (item + 1) * piece && i < count; i += lanes) {
      to[order.place(i)] = from[i];
    }
  }
};

/// Compares a staggered field with the means of a real field's neighbours along an axis, and makes
/// it equal to them where it differs only by rounding. Its values on the slab's face are kept
/// apart.
struct Staggering {
  SlabShape shape;
  int rows = 0;
  int axis = 0;
  const float* field = nullptr;
  /// The plane after the slab, if the grid has one and this is the axis along which slabs are cut.
  const float* beyond = nullptr;
  float* staggered = nullptr;
  float* face = nullptr;
  /// Becomes 1 if any value off the face differs by more.
  int* differs = nullptr;

  /// Writers take the mean in double precision, before they round the field itself.
  static SONOTILE_INLINE bool is_mean(float value, float mean) {
    return value - mean <= 0x1p-22F * mean && mean - value <= 0x1p-22F * mean;
  }

  [[nodiscard]] constexpr Index items() const { return rows; }
  SONOTILE_INLINE void run(Index row, int lane, int lanes) const {
    const int length = shape.points[0];
    const Index face_row = axis == 0 ? -1 : shape.face_row(axis, static_cast<int>(row), rows);
    const float* own = field + row * length;
    const float* next = axis == 0 ? own : own + Index{shape.rows_to_next(axis)} * length;
    if (face_row >= 0) next = beyond ? beyond + face_row * length : nullptr;
    bool fits = true;
    for (int x = lane; x < length; x += lanes) {
      const int place = shape.order.place(x);
      float& value = staggered[row * length + place];
      const bool at_end = axis == 0 && x == length - 1;
      if (next && !at_end) {
        const float mean = (own[place] + next[axis == 0 ? shape.order.place(x + 1) : place]) / 2;
        if (is_mean(value, mean)) value = mean;
        fits = fits && (value == mean || face_row >= 0);
      }
      if (at_end) face[row] = value;
      if (face_row >= 0) face[face_row * length + place] = value;
    }
    if (fits) return;
#ifdef __CUDACC_RTC__
    *differs = 1;
#else
    __atomic_store_n(differs, 1, __ATOMIC_RELAXED);
#endif
  }
};

/// Finds the row of a field that holds its smallest value, or else its largest. A row with a value
/// that is not finite comes before either. If that row is valid input, all are.
struct RowSearch {
  static constexpr long long nothing = 0x7fffffffffffffff;
  static constexpr Index piece = 65536;

  const float* values = nullptr;
  Index count = 0;
  Index row_length = 1;
  bool largest = false;
  /// It starts as `nothing`, and ends with the row in its low half.
  long long* found = nullptr;

  [[nodiscard]] constexpr Index items() const { return ceil_div(count, piece); }

  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    const Index end = (item + 1) * piece < count ? (item + 1) * piece : count;
    int least = 0x7fffffff;
    Index where = -1;
    for (Index i = item * piece + lane; i < end; i += lanes) {
      int bits = 0;
      memcpy(&bits, values + i, sizeof bits);
      const int magnitude = bits & 0x7fffffff;
      int order = (bits < 0) != largest ? -magnitude : magnitude;
      if (magnitude >= 0x7f800000) order = -0x7fffffff;
      if (order < least) {
        least = order;
        where = i;
      }
    }
    if (where < 0) return;
    const long long own = least * 0x100000000LL + where / row_length;
#ifdef __CUDACC_RTC__
    atomicMin(found, own);
#else
    long long held = __atomic_load_n(found, __ATOMIC_RELAXED);
    while (own < held && !__atomic_compare_exchange_n(found, &held, own, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
    }
#endif
  }
};

/// Makes rows of the grid from an embedded field.
struct Padding {
  Embedding field;
  /// The planes of the field that the rows are nearest to, and the plane that is next after those.
  const float* planes = nullptr;
  Index first_plane = 0;
  Index last_plane = 0;
  const float* next_plane = nullptr;

  Index row_length = 1;
  Index rows_per_plane = 1;
  Index first_row = 0;
  Index rows = 0;
  float* to = nullptr;

  [[nodiscard]] constexpr Index items() const { return rows; }

  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    const Index y = (first_row + item) % rows_per_plane;
    const Index z = (first_row + item) / rows_per_plane;
    const int axis = field.staggered_axis;
    const float* own = row_of(field.nearest(1, y), field.nearest(2, z));
    const float* beyond = row_of(axis == 1 ? field.next(1, y) : field.nearest(1, y),
                                 axis == 2 ? field.next(2, z) : field.nearest(2, z));
    const bool covered = field.covers(1, y) && field.covers(2, z);
    float* row = to + item * row_length;
    for (Index x = lane; x < row_length; x += lanes) {
      const Index at = field.nearest(0, x);
      float value = own[at];
      if (axis >= 0) value = value / 2 + beyond[axis == 0 ? field.next(0, x) : at] / 2;
      row[x] = field.zero_outside && !(covered && field.covers(0, x)) ? 0 : value;
    }
  }

 private:
  [[nodiscard]] SONOTILE_INLINE const float* row_of(Index y, Index z) const {
    if (z < first_plane || z > last_plane) return next_plane + y * field.size[0];
    return planes + (y + (z - first_plane) * field.size[1]) * field.size[0];
  }
};

/// Splits the segments of a medium by one more map. The first pass enters each pair of a segment
/// and a value in a hash table. The host then numbers the pairs, and the second pass relabels.
struct Splitting {
  static constexpr unsigned slot_count = 1024;
  static constexpr unsigned long long empty = ~0ULL;
  static constexpr Index piece = 16384;

  const float* values = nullptr;
  unsigned char* labels = nullptr;
  Index count = 0;
  /// A pair has the segment in its high half, and the value's bits in its low one.
  unsigned long long* slots = nullptr;
  /// The new segment of each slot. Null in the first pass.
  const unsigned char* slot_labels = nullptr;

  [[nodiscard]] constexpr Index items() const { return ceil_div(count, piece); }

  SONOTILE_INLINE void run(Index item, int lane, int lanes) const {
    const Index end = (item + 1) * piece < count ? (item + 1) * piece : count;
    unsigned long long last = empty;
    unsigned char label = 0;
    for (Index i = item * piece + lane; i < end; i += lanes) {
      const float value = values[i] + 0.0F;  // Makes a negative zero positive.
      unsigned bits = 0;
      memcpy(&bits, &value, sizeof bits);
      const auto pair = static_cast<unsigned long long>(labels[i]) << 32U | bits;
      if (pair != last) {
        const unsigned slot = enter(pair);
        if (slot == slot_count) return;
        if (slot_labels) label = slot_labels[slot];
        last = pair;
      }
      if (slot_labels) labels[i] = label;
    }
  }

 private:
  /// Gives slot_count if the table is full.
  [[nodiscard]] SONOTILE_INLINE unsigned enter(unsigned long long pair) const {
    const auto start = static_cast<unsigned>(pair * 0x9e3779b97f4a7c15ULL >> 54U);
    for (unsigned probe = 0; probe < slot_count; ++probe) {
      const unsigned slot = (start + probe) % slot_count;
#ifdef __CUDACC_RTC__
      unsigned long long held = *static_cast<volatile unsigned long long*>(slots + slot);
      if (held == empty) held = atomicCAS(slots + slot, empty, pair);
#else
      unsigned long long held = __atomic_load_n(slots + slot, __ATOMIC_RELAXED);
      if (held == empty) held = __sync_val_compare_and_swap(slots + slot, empty, pair);
#endif
      if (held == pair || held == empty) return slot;
    }
    return slot_count;
  }
};

}  // namespace sonotile::core

#pragma once

#include "gpu/kernels/point_pair.cuh"

// The points of a strand that lie side by side in a real field, and so move in one access. See
// RowOrder. A run is an `at` like a PointPair, but has no part in the layers.

namespace sonotile::core::gpu {

inline constexpr int run_length = slab_traits.order.run;

/// A value for each point of a run, in each of the two rows.
struct Pairs {
  Pair pairs[run_length];

  Pairs() = default;
  SONOTILE_INLINE Pairs(float all) {
#pragma unroll
    for (int i = 0; i < run_length; ++i) pairs[i] = all;
  }
  SONOTILE_INLINE const Pair& operator[](int i) const { return pairs[i]; }

  template <typename F>
  static SONOTILE_INLINE Pairs of(const F& f) {
    Pairs values;
#pragma unroll
    for (int i = 0; i < run_length; ++i) values.pairs[i] = f(i);
    return values;
  }
};

SONOTILE_INLINE Pairs operator+(const Pairs& a, const Pairs& b) {
  return Pairs::of([&](int i) { return a[i] + b[i]; });
}
SONOTILE_INLINE Pairs operator-(const Pairs& a, const Pairs& b) {
  return Pairs::of([&](int i) { return a[i] - b[i]; });
}
SONOTILE_INLINE Pairs operator*(const Pairs& a, const Pairs& b) {
  return Pairs::of([&](int i) { return a[i] * b[i]; });
}
SONOTILE_INLINE Pairs operator/(const Pairs& a, const Pairs& b) {
  return Pairs::of([&](int i) { return a[i] / b[i]; });
}

/// A run of one row, in memory.
template <typename T>
struct alignas(sizeof(T) * run_length) Run {
  T values[run_length];

  SONOTILE_INLINE T operator[](int i) const { return values[i]; }
};

/// Reads a run through `read`, which takes one of CUDA's own types of that size.
template <typename T, typename Read>
SONOTILE_INLINE Run<T> read_run(const T* first, const Read& read) {
  const auto as = [&](auto word) {
    word = read(reinterpret_cast<const decltype(word)*>(first));
    Run<T> run;
    memcpy(&run, &word, sizeof run);
    return run;
  };
  constexpr auto bytes = sizeof(Run<T>);
  if constexpr (bytes == 16)
    return as(float4{});
  else if constexpr (bytes == 8)
    return as(float2{});
  else if constexpr (bytes == 4)
    return as(0U);
  else if constexpr (bytes == 2)
    return as(static_cast<unsigned short>(0));
  else
    return as(static_cast<unsigned char>(0));
}

template <typename T>
SONOTILE_INLINE Run<T> constant_run(const T* first) {
  return read_run(first, [](const auto* word) { return constant(word); });
}

struct PointRun {
  static constexpr int stride = slab_traits.order.stride;

  /// The others follow at every `stride` along the row.
  PointPair first;

  [[nodiscard]] static SONOTILE_INLINE Pairs zero() { return 0.0F; }

  [[nodiscard]] SONOTILE_INLINE Pairs load(const float* field) const {
    return both([&](int which) {
      return *reinterpret_cast<const Run<float>*>(field + first.point(which));
    });
  }
  SONOTILE_INLINE void store(float* field, const Pairs& values) const {
    store(field, values, 0);
    if (first.place.has_second) store(field, values, 1);
  }
  SONOTILE_INLINE void store_changes(float* field, const Pairs& old, const Pairs& values) const {
    bool changed = false;
#pragma unroll
    for (int i = 0; i < run_length; ++i)
      changed |= values[i].first != old[i].first || values[i].second != old[i].second;
    if (changed) store(field, values);
  }

  template <typename F, typename... Values>
  [[nodiscard]] static SONOTILE_INLINE Pairs apply(const F& f, const Values&... values) {
    return Pairs::of([&](int i) { return PointPair::apply(f, values[i]...); });
  }
  [[nodiscard]] static SONOTILE_INLINE Pairs larger(const Pairs& a, const Pairs& b) {
    return Pairs::of([&](int i) { return PointPair::larger(a[i], b[i]); });
  }
  [[nodiscard]] static SONOTILE_INLINE Pairs smaller(const Pairs& a, const Pairs& b) {
    return Pairs::of([&](int i) { return PointPair::smaller(a[i], b[i]); });
  }
  [[nodiscard]] static SONOTILE_INLINE Pairs quotient(float a, const Pairs& b) {
    return Pairs::of([&](int i) { return PointPair::quotient(a, b[i]); });
  }

  [[nodiscard]] SONOTILE_INLINE Pairs mean_with_next(int axis, const float* field,
                                                     const float* face) const {
    return both([&](int which) {
      if (axis == 0) return means_along_row(which, field, face);
      const auto [own, next] = first.place.neighbours(axis, which, field, face);
      Run<float> means = constant_run(own + first.offset);
      const Run<float> beside = constant_run(next + first.offset);
#pragma unroll
      for (int i = 0; i < run_length; ++i) means.values[i] = (means[i] + beside[i]) * 0.5F;
      return means;
    });
  }

  template <typename Coefficient>
  [[nodiscard]] SONOTILE_INLINE Pairs coefficient(Coefficient which, int axis = 0) const {
    const Map& map = first.place.slab.maps[ordinal(which) + axis];
    const MapKind kind = slab_traits.maps[ordinal(which)];
    if (kind == MapKind::uniform) return map.uniform;
    return both([&](int row) {
      if (kind == MapKind::field) return constant_run(map.values + first.point(row));
      const auto labels = constant_run(first.place.slab.segments + first.point(row));
      Run<float> run;
#pragma unroll
      for (int i = 0; i < run_length; ++i) run.values[i] = constant(map.values + labels[i]);
      return run;
    });
  }

  [[nodiscard]] SONOTILE_INLINE Pairs along(int axis, const float* table) const {
    return Pairs::of(
        [&](int i) { return first.along(axis, table + (axis == 0 ? i * stride : 0)); });
  }

 private:
  template <typename Read>
  static SONOTILE_INLINE Pairs both(const Read& read) {
    const Run<float> a = read(0);
    const Run<float> b = read(1);
    return Pairs::of([&](int i) { return Pair{a[i], b[i]}; });
  }

  SONOTILE_INLINE void store(float* field, const Pairs& values, int which) const {
    Run<float> run;
#pragma unroll
    for (int i = 0; i < run_length; ++i)
      run.values[i] = which == 0 ? values[i].first : values[i].second;
    *reinterpret_cast<Run<float>*>(field + first.point(which)) = run;
  }

  /// The next points are the next strand's. Those of the last strand are the first strand's, one
  /// further on.
  [[nodiscard]] SONOTILE_INLINE Run<float> means_along_row(int which, const float* field,
                                                           const float* face) const {
    const float* own = field + first.point(which);
    const bool wraps = first.slot.index == first.slot.most;
    const bool ends_row = first.slot.least + run_length * stride == row_length;
    Run<float> means = constant_run(own);
    const Run<float> beside = constant_run(own + (wraps ? 1 - stride : 1) * run_length);
    const float* last =
        ends_row ? face + first.place.row + first.place.step(which) : own + run_length;
    const float beyond = wraps ? constant(last) : 0;
#pragma unroll
    for (int i = 0; i < run_length; ++i) {
      const float wrapped = i + 1 < run_length ? beside[(i + 1) % run_length] : beyond;
      means.values[i] = (means[i] + (wraps ? wrapped : beside[i])) * 0.5F;
    }
    if (ends_row && wraps) means.values[run_length - 1] = beyond;
    return means;
  }
};

}  // namespace sonotile::core::gpu

#pragma once

#include "gpu/kernels/cluster_rounds.cuh"
#include "gpu/kernels/point_run.cuh"

// A cluster's `rows` of RowWork in engine/work.hpp: one thread's strand. All but one round of its
// transforms lie before and after the work, which therefore has no barrier.

namespace sonotile::core::gpu {

class Strand {
  static constexpr int points = cluster.strand_points();
  static constexpr int stride = cluster.strands;
  static_assert(points % run_length == 0 && (run_length == 1 || PointRun::stride == stride));

 public:
  using Math = gpu::Math;

  struct Tile {
    Pairs runs[points / run_length] SONOTILE_FRESH;

    SONOTILE_INLINE Pair& operator[](int i) { return runs[i / run_length].pairs[i % run_length]; }
    SONOTILE_INLINE Pair& operator[](const PointPair& at) { return (*this)[at.slot.member]; }
    SONOTILE_INLINE Pairs& operator[](const PointRun& at) {
      return runs[at.first.slot.member / run_length];
    }
  };

  /// `number` counts the block's strands.
  SONOTILE_INLINE Strand(const Work::View& view, const Frame& step, int plane, int block,
                         unsigned number)
      : slab(view),
        frame(step),
        number_(number),
        x_(static_cast<int>(number % stride)),
        place_(place_of(view, plane, block, number / stride)) {}

  static constexpr Work::Traits traits = slab_traits;
  static constexpr bool fixed_traits = true;
  /// The bounds are those of 128² planes, which compile without a spill.
  static constexpr bool has_spare_registers() {
    constexpr int radix = 16;
    return cluster.combs <= radix && cluster.comb_rows() <= radix && stride <= radix &&
           points <= radix && 65536 / (block_threads * tiling::least_blocks) >= 168;
  }
  const Work::View& slab;
  const Frame& frame;

  [[nodiscard]] static SONOTILE_INLINE Tile tile(int /*number*/) { return {}; }

  /// The factors have been applied with the y transforms.
  SONOTILE_INLINE void inverse(Tile& tile, int field, Factor /*factor*/) const {
    inverse<1>(tile, field);
  }
  SONOTILE_INLINE void inverse_of_sum(Tile& tile) const { inverse<traits.dimensions>(tile, 0); }

  SONOTILE_INLINE bool forward(Tile& tile, int field, Factor /*factor*/) const {
    Bin v[points];
#pragma unroll
    for (int i = 0; i < points; ++i)
      v[i] = {tile[i].first, place_.has_second ? tile[i].second : 0.0F};
    transform<Way::forward>(v);
#pragma unroll
    for (int i = 0; i < points; ++i) bins_of(field)[i] = v[i];
    // A value that is not finite spoils the sum.
    return (v[0].re + v[0].im) * 0.0F == 0;
  }

  SONOTILE_INLINE void forward_both(Tile& first, Tile& second) const {
    forward(first, 0, Factor::none);
    forward(second, 1, Factor::none);
  }

  template <typename F>
  SONOTILE_INLINE void each(const F& f) const {
#pragma unroll
    for (int i = 0; i < points; i += run_length) {
      if constexpr (run_length == 1) {
        f(point_at(i));
      } else {
        f(PointRun{point_at(i)});
      }
    }
  }

  /// x has code of its own, most of which falls away; y and z share theirs.
  template <typename F>
  SONOTILE_INLINE void each_axis(const F& f) const {
    f(FixedAxis<0>{});
#pragma unroll 1
    for (int axis = 1; axis < traits.dimensions; ++axis) f(axis);
  }

  [[nodiscard]] SONOTILE_INLINE bool touches_layer(int axis, const float* /*array*/) const {
    if (axis == 0) return traits.row_ends.stored > 0;
    return place_.layer_row(axis, 0) >= 0 || place_.layer_row(axis, 1) >= 0;
  }

  template <typename F>
  SONOTILE_INLINE void each_in_layer(auto axis, float* array, const F& f) const {
    const LayerRows rows = place_.layer_rows(axis, array);
#pragma unroll
    for (int i = 0; i < points; ++i) {
      const PointPair at = point_at(i, rows);
      if (is_in_layer(axis, at.slot)) f(at);
    }
  }

  /// The thread picks out its own points, which no other thread stores to.
  template <typename F>
  SONOTILE_INLINE bool each_point_of(const PointRows& listed, const F& f) const {
    bool found = false;
#pragma unroll 1
    for (int which = 0; which <= place_.has_second; ++which) {
      const int row = place_.row + place_.step(which);
      const Index end = constant(listed.row_start + row + 1);
#pragma unroll 1
      for (Index entry = constant(listed.row_start + row); entry < end; ++entry) {
        const int x = constant(listed.x + entry);
        if (x % stride != x_) continue;
        f(row, x, entry);
        found = true;
      }
    }
    return found;
  }

  SONOTILE_INLINE void keep(Tile& tile, int field, KeptRows which) const {
    if (!place_.is_kept(which)) return;
#pragma unroll
    for (int i = 0; i < points; ++i) point_at(i).store_real(field, tile[i]);
  }

  SONOTILE_INLINE void prefetch(const float* field) const { prefetch_rows(field); }
  SONOTILE_INLINE void prefetch_for_means(int axis, const float* field, const float* face) const {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      const auto [own, next] = place_.neighbours(axis, which, field, face);
      prefetch_row(axis == 2 ? next : own, row_length);
      if (axis == 0 && x_ == 0) prefetch_to_l2(face + place_.row + place_.step(which));
    }
  }
  template <typename Coefficient>
  SONOTILE_INLINE void prefetch_map(Coefficient which, int axis = 0) const {
    const MapKind kind = traits.maps[ordinal(which)];
    if (kind == MapKind::field) prefetch(slab.maps[ordinal(which) + axis].values);
    if (kind == MapKind::segmented) prefetch_rows(slab.segments);
  }
  static SONOTILE_INLINE void prefetch_spectrum(int /*field*/) {}
  SONOTILE_INLINE void prefetch_layers(float* const (&arrays)[3]) const {
#pragma unroll
    for (int axis = 0; axis < traits.dimensions; ++axis) {
      const LayerRows rows = place_.layer_rows(axis, arrays[axis]);
#pragma unroll
      for (int which = 0; which < 2; ++which) {
        const float* row = rows.starts[which];
        if (row != nullptr) prefetch_row(row, axis == 0 ? traits.row_ends.stored : row_length);
      }
    }
  }
  SONOTILE_INLINE void prefetch_sensor_rows() const {
    if (x_ == 0) prefetch_to_l2(slab.sensor_rows + place_.row);
  }

  SONOTILE_INLINE void report_divergence() const {
    atomicMin(frame.first_bad_step, static_cast<long long>(frame.step));
  }

 private:
  static SONOTILE_INLINE RowPlace place_of(const Work::View& view, int plane, int block,
                                           unsigned line) {
    const int comb = block * cluster.own_combs() + line / cluster.comb_lines();
    const int tooth = line % cluster.comb_lines() * 2;
    return {view, plane * cluster.plane_rows + comb + tooth * cluster.combs,
            cluster.comb_rows() % 2 == 0 || tooth + 1 < cluster.comb_rows()};
  }

  [[nodiscard]] SONOTILE_INLINE PointPair point_at(int i, const LayerRows& layer = {}) const {
    const Slot slot{0, i, x_ + i * stride, i * stride, (i + 1) * stride - 1};
    return {place_, slot, (i / run_length * stride + x_) * run_length + i % run_length, layer};
  }

  [[nodiscard]] SONOTILE_INLINE Bin* bins_of(int field) const {
    return ClusterRounds::strand_at(Work::by_axis ? 0 : field, number_);
  }

  template <int Fields>
  SONOTILE_INLINE void inverse(Tile& tile, int first_field) const {
    Bin v[points];
#pragma unroll
    for (int i = 0; i < points; ++i) {
      v[i] = bins_of(first_field)[i];
#pragma unroll
      for (int field = 1; field < Fields; ++field) v[i] = v[i] + bins_of(first_field + field)[i];
    }
    transform<Way::inverse>(v);
#pragma unroll
    for (int i = 0; i < points; ++i) tile[i] = {v[i].re, v[i].im};
  }

  template <typename T>
  SONOTILE_INLINE void prefetch_rows(const T* field) const {
    prefetch_row(field + place_.start(0), row_length);
    prefetch_row(field + place_.start(1), row_length);
  }

  template <typename T>
  SONOTILE_INLINE void prefetch_row(const T* row, int count) const {
    constexpr int step = 128 / sizeof(T);
    for (int i = 0; i < count; i += step * stride) {
      if (i + step * x_ < count) prefetch_to_l2(row + i + step * x_);
    }
  }

  unsigned number_;
  /// Of the strand's first point.
  int x_;
  RowPlace place_;
};

}  // namespace sonotile::core::gpu

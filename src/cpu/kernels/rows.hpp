#pragma once

#include "cpu/kernels/row_transforms.hpp"

// The CPU's `rows` of RowWork in engine/work.hpp.

namespace sonotile::core::cpu::SONOTILE_ISA {

/// Consecutive points of a row: `lanes` of them if Whole, otherwise `count`.
template <typename Traits, typename View, bool Whole>
struct Points {
  const Traits& traits;
  const View& slab;
  int row;
  int x;
  int count;
  Index point;
  /// In a tile.
  Index place;
  int y;
  int z;
  /// In the array of each_in_layer.
  float* layer;
  /// Among the floats of a work field.
  Index real_place;

  [[nodiscard]] SONOTILE_INLINE Floats read(const float* first) const {
    return Whole ? SONOTILE_ISA::load(first) : SONOTILE_ISA::load(first, count);
  }
  SONOTILE_INLINE void write(float* first, Floats values) const {
    Whole ? SONOTILE_ISA::store(first, values) : SONOTILE_ISA::store(first, values, count);
  }

  [[nodiscard]] static SONOTILE_INLINE Floats zero() { return Floats{}; }
  [[nodiscard]] SONOTILE_INLINE Floats load(const float* field) const {
    return read(field + point);
  }
  SONOTILE_INLINE void store(float* field, Floats values) const { write(field + point, values); }
  [[nodiscard]] SONOTILE_INLINE Floats load_real(int field) const {
    return read(reinterpret_cast<const float*>(slab.work[field]) + real_place);
  }
  /// The sum of the two neighbours along y, in 3D. The plane's edges join.
  [[nodiscard]] SONOTILE_INLINE Floats load_real_beside(int field) const {
    const float* own = reinterpret_cast<const float*>(slab.work[field]) + real_place;
    const Index last = traits.points[1] - 1;
    const Index stride = Index{2} * traits.pitch;
    return read(own + (y == 0 ? last : -1) * stride) + read(own + (y == last ? -last : 1) * stride);
  }
  SONOTILE_INLINE void store_real(int field, Floats values) const {
    write(reinterpret_cast<float*>(slab.work[field]) + real_place, values);
  }
  SONOTILE_INLINE void store_changes(float* field, Floats /*old*/, Floats values) const {
    store(field, values);
  }
  template <typename F, typename... Values>
  [[nodiscard]] static SONOTILE_INLINE Floats apply(const F& f, Values... values) {
    return f(values...);
  }
  [[nodiscard]] static SONOTILE_INLINE Floats larger(Floats a, Floats b) { return a > b ? a : b; }
  [[nodiscard]] static SONOTILE_INLINE Floats smaller(Floats a, Floats b) { return a < b ? a : b; }

  [[nodiscard]] static SONOTILE_INLINE Floats quotient(float a, Floats b) { return a / b; }

  [[nodiscard]] SONOTILE_INLINE Floats mean_with_next(int axis, const float* field,
                                                      const float* face) const {
    const int length = traits.points[0];
    if (axis == 0 && x + count == length) {
      Floats means = (load(field) + SONOTILE_ISA::load(field + point + 1, count - 1)) * 0.5F;
      means[count - 1] = face[row];
      return means;
    }
    if (axis == 0) return (load(field) + load(field + 1)) * 0.5F;
    const int apart = traits.rows_to_next(axis);
    const bool on_face =
        axis < traits.dimensions - 1 ? y + 1 == traits.points[1] : row + apart >= slab.rows;
    if (on_face) return read(face + Index{traits.face_row(axis, row, slab.rows)} * length + x);
    return (load(field) + load(field + Index{apart} * length)) * 0.5F;
  }

  [[nodiscard]] SONOTILE_INLINE Floats load_layer() const { return read(layer); }
  SONOTILE_INLINE void store_layer(Floats values) const { write(layer, values); }

  /// The maps from `which` on, one for each axis, must be of one kind.
  template <typename Coefficient>
  [[nodiscard]] SONOTILE_INLINE Floats coefficient(Coefficient which, int axis = 0) const {
    return mapped(slab.maps[ordinal(which) + axis], traits.maps[ordinal(which)], slab.segments);
  }
  [[nodiscard]] SONOTILE_INLINE Floats mapped(const Map& map, MapKind kind,
                                              const unsigned char* segments) const {
    if (kind == MapKind::uniform) return broadcast(map.uniform);
    if (kind == MapKind::field) return load(map.values);
    const unsigned char* labels = segments + point;
    return Whole ? gather(map.values, labels) : gather(map.values, labels, count);
  }

  [[nodiscard]] SONOTILE_INLINE Floats along(int axis, const float* table) const {
    return axis == 0 ? read(table + x) : broadcast(table[axis == 1 ? y : z]);
  }
};

template <typename Traits, typename View>
class Rows : public RowTransforms {
 public:
  using Math = SONOTILE_ISA::Math;
  static constexpr bool fixed_traits = false;

  explicit Rows(const RowsCall& call)
      : RowTransforms(call),
        traits(static_cast<const Traits&>(*call.traits)),
        slab(static_cast<const View&>(*call.view)),
        frame(*call.frame),
        upcoming_(call.upcoming),
        y_((slab.first_row + first_) % traits.points[1]),
        z_((slab.first_row + first_) / traits.points[1]) {}

  const Traits& traits;
  const View& slab;
  const Frame& frame;

  void inverse_of_sum(Tile tile) const { inverse(tile, 0, traits.dimensions, Factor::none); }
  void forward_both(Tile first, Tile second) const {
    forward(first, 0, Factor::none);
    forward(second, 1, Factor::none);
  }

  template <typename F>
  [[gnu::flatten]] void each(const F& f) const {
    for (int r = 0; r < count_; ++r) each_between(r, 0, length_, nullptr, f);
  }

  template <typename F>
  SONOTILE_INLINE void each_axis(const F& f) const {
    for (int axis = 0; axis < traits.dimensions; ++axis) f(axis);
  }

  [[nodiscard]] bool touches_layer(int axis, const float* /*array*/) const {
    if (axis == 0) return traits.row_ends.stored > 0;
    bool touches = false;
    for (int r = 0; r < count_; ++r) touches |= slab.layer_rows[axis][first_ + r] >= 0;
    return touches;
  }

  template <typename F>
  [[gnu::flatten]] void each_in_layer(int axis, float* array, const F& f) const {
    const RowEnds ends = axis == 0 ? traits.row_ends : RowEnds{length_, length_, length_};
    const int bounds[] = {0, ends.low_end < length_ ? ends.low_end : length_, ends.high_begin,
                          length_};
    for (int r = 0; r < count_; ++r) {
      const Index row = axis == 0 ? first_ + r : slab.layer_rows[axis][first_ + r];
      for (int end = 0; row >= 0 && end < 4; end += 2) {
        each_between(r, bounds[end], bounds[end + 1],
                     array + row * ends.stored + (end == 0 ? 0 : ends.low_end), f);
      }
    }
  }

  template <typename F>
  bool each_point_of(const PointRows& points, const F& f) const {
    for (int row = first_; row < first_ + count_; ++row) {
      for (Index entry = points.row_start[row]; entry < points.row_start[row + 1]; ++entry) {
        f(row, points.x[entry], entry);
      }
    }
    return points.row_start[first_] != points.row_start[first_ + count_];
  }

  // There is little time to fetch these rows, so the hints are taken to be about the next.
  void prefetch(const float* field) const { prefetch_rows(field, length_); }
  void prefetch_for_means(int axis, const float* field, const float* /*face*/) const {
    if (axis == 0) prefetch(field);
    if (axis == 2 && first_ + traits.points[1] < slab.rows)
      prefetch(field + Index{traits.points[1]} * length_);
  }
  template <typename Coefficient>
  void prefetch_map(Coefficient which, int axis = 0) const {
    if (traits.maps[ordinal(which)] == MapKind::field)
      prefetch(slab.maps[ordinal(which) + axis].values);
  }
  void prefetch_mapped(const Map& map, MapKind kind, const unsigned char* segments) const {
    if (kind == MapKind::field) prefetch(map.values);
    if (kind == MapKind::segmented) prefetch_rows(segments, length_);
  }
  void prefetch_real(int field) const {
    ahead_.want(slab.work[field] + traits.bins_before(first_ + count_),
                Index{upcoming_} * traits.pitch);
  }
  static void prefetch_spectrum(int /*field*/) {}
  static void prefetch_sensor_rows() {}

  void prefetch_segments() const {
    if (slab.segments != nullptr) prefetch_rows(slab.segments, length_);
  }

  void prefetch_layers(float* const (&arrays)[3]) const {
    prefetch_rows(arrays[0], traits.row_ends.stored);
    for (int axis = 1; axis < traits.dimensions; ++axis) {
      for (int row = first_ + count_ + upcoming_ - 1; row >= first_ + count_; --row) {
        const Index place = Index{slab.layer_rows[axis][row]} * length_;
        if (place >= 0) ahead_.want(arrays[axis] + place, length_);
      }
    }
  }

  void report_divergence() const {
    // Steps run one after another, so all who write at once write the same value.
    if (frame.step < __atomic_load_n(frame.first_bad_step, __ATOMIC_RELAXED)) {
      __atomic_store_n(frame.first_bad_step, frame.step, __ATOMIC_RELAXED);
    }
  }

 private:
  template <typename T>
  void prefetch_rows(const T* field, Index pitch) const {
    ahead_.want(field + (first_ + count_) * pitch, upcoming_ * pitch);
  }

  /// `layer` is where the first point lies in a layers' array, if there is one.
  template <typename F>
  SONOTILE_INLINE void each_between(int r, int first, int end, float* layer, const F& f) const {
    ahead_.template advance<lanes / 4>();
    const int row = first_ + r;
    const Index start = Index{row} * length_;
    const Index real_start = 2 * (first_bin_ + Index{r} * traits.pitch);
    Index place = r * tile_pitch_ + first / lanes;
    int x = first;
    const auto in_layer = [&] { return layer == nullptr ? nullptr : layer + (x - first); };
    for (; x + lanes <= end; x += lanes, ++place) {
      f(Points<Traits, View, true>{traits, slab, row, x, lanes, start + x, place, y_ + r, z_,
                                   in_layer(), real_start + x});
    }
    if (x < end) {
      f(Points<Traits, View, false>{traits, slab, row, x, end - x, start + x, place, y_ + r, z_,
                                    in_layer(), real_start + x});
    }
  }

  int upcoming_;
  int y_;
  int z_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

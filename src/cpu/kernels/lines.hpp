#pragma once

#include "cpu/kernels/line_fft.hpp"

// The CPU's `lines` of PencilWork and ColumnWork in engine/work.hpp: the `lanes` columns of one
// vector.

namespace sonotile::core::cpu::SONOTILE_ISA {

struct LinesCall : CpuCall {
  const LinePlan& plan;
  /// For columns it has only their length, and `whole_grid`.
  const PencilView& lines;
  int job_number;
  /// Among the vectors of a plane, or for columns among those of a work field.
  Index vector;
  /// The number of the first of these lines among the slab's.
  Index line;
  /// From one position of a whole grid's line to the next, in vectors.
  Index stride;
  Bins* scratch;
  Prefetcher& ahead;

  static Index scratch_bins(const LinePlan& line) { return 2 * LineTransform::scratch_bins(line); }
};

template <typename Traits, typename View>
class Lines {
 public:
  using Math = SONOTILE_ISA::Math;

  struct Line : LineTransform {
    Line(const Lines& lines, int number)
        : LineTransform(lines.call_.plan,
                        lines.call_.scratch + number * scratch_bins(lines.call_.plan),
                        lines.ahead_) {}

    template <typename At>
    SONOTILE_INLINE Bins& operator[](const At& at) const {
      return line()[at.position];
    }
  };

  struct Point {
    const Lines& lines;
    int position;
    /// In each_in_layer: among the points of both layers, and their number.
    int layer_slot = 0;
    int layer_points = 0;

    [[nodiscard]] SONOTILE_INLINE Bins load(int field) const {
      return lines.point(field, position);
    }
    SONOTILE_INLINE void store(int field, const Bins& value) const {
      lines.point(field, position) = value;
    }
    [[nodiscard]] SONOTILE_INLINE Bins load(Bin* array) const {
      return in(array, position, lines.length());
    }
    SONOTILE_INLINE void store(Bin* array, const Bins& value) const {
      in(array, position, lines.length()) = value;
    }
    [[nodiscard]] SONOTILE_INLINE Bins load_layer(Bin* array) const {
      return in(array, layer_slot, layer_points);
    }
    SONOTILE_INLINE void store_layer(Bin* array, const Bins& value) const {
      in(array, layer_slot, layer_points) = value;
    }
    [[nodiscard]] SONOTILE_INLINE Floats along(const float* table) const {
      return broadcast(table[position]);
    }

   private:
    SONOTILE_INLINE Bins& in(Bin* array, int place, int count) const {
      return *reinterpret_cast<Bins*>(array + place_along_lines(lines.call_.line, place, count));
    }
  };

  explicit Lines(const LinesCall& call)
      : traits(static_cast<const Traits&>(*call.traits)),
        slab(static_cast<const View&>(*call.view)),
        call_(call),
        view_(call.lines),
        ahead_(call.ahead) {}

  const Traits& traits;
  const View& slab;

  [[nodiscard]] int length() const { return view_.length; }

  [[nodiscard]] const FactorTables& factors() const { return view_.factors; }

  void read(const Line& to, int field) const {
    if (view_.whole_grid) {
      to.forward_from(in_grid(field));
      return;
    }
    for (int i = 0; i < view_.length; ++i) {
      const float weight = view_.taper != nullptr ? view_.taper[i] : 1;
      const Bins value =
          scaled(reinterpret_cast<Bins*>(view_.sources[field][i])[call_.vector], weight);
      to.line()[i] = view_.twist != nullptr ? value * view_.twist[i] : value;
    }
    to.forward_from(Strided(to.line()));
  }

  void read_sum(const Line& to, int first, int second) const {
    each([&](const Point& at) { to[at] = at.load(first) + at.load(second); });
    to_bins(to);
  }

  void add(const Line& to, const Line& from) const {
    for (int k = 0; k < view_.length; ++k) to.bin(k) = to.bin(k) + from.bin(k);
  }

  void write(const Line& from, int field) const {
    if (view_.whole_grid) {
      from.inverse_to(in_grid(field));
      return;
    }
    from.inverse_to(Strided(from.line()));
    for (int i = view_.kept_begin; i < view_.kept_end; ++i) {
      const Bins& value = from.line()[i];
      point(field, i) = view_.twist != nullptr ? value * conjugate(view_.twist[i]) : value;
    }
  }

  /// Opposite wavenumbers share one value of `f`.
  template <typename F>
  [[gnu::flatten]] void filter(const Line& line, const F& f) const {
    const Floats across = load(view_.column_squares + call_.vector * lanes);
    const int opposites = view_.twist != nullptr ? view_.length - 1 : view_.length;
    for (int k = 0; 2 * k <= opposites; ++k) {
      if (k % 4 == 0) ahead_.template advance<4>();
      const auto weight = f(across + view_.line_squares[k]);
      line.bin(k) = scaled(line.bin(k), weight);
      const int opposite = opposites - k;
      if (opposite != k && opposite < view_.length)
        line.bin(opposite) = scaled(line.bin(opposite), weight);
    }
  }

  void multiply(const Line& to, const Line& from, const Bin* table) const {
    if (table == nullptr && &to == &from) return;
    for (int k = 0; k < view_.length; ++k) {
      if (k % 8 == 0) ahead_.template advance<4>();
      to.bin(k) = table != nullptr ? from.bin(k) * table[k] : from.bin(k);
    }
  }

  static void to_points(const Line& line) { line.inverse_to(Strided(line.line())); }
  static void to_bins(const Line& line) { line.forward_from(Strided(line.line())); }

  void blend(const Line& to, int field, float side) const {
    const int last = length() - 1;
    each([&](const Point& at) {
      const int i = at.position;
      to[at] =
          scaled(point(field, i), 1 - 2 * side) +
          scaled(point(field, i == 0 ? last : i - 1) + point(field, i == last ? 0 : i + 1), side);
    });
  }

  template <typename F>
  [[gnu::flatten]] void each(const F& f) const {
    for (int position = 0; position < view_.length; ++position) {
      if (position % 8 == 0) ahead_.template advance<4>();
      f(Point{*this, position});
    }
  }

  template <typename F>
  [[gnu::flatten]] void each_in_layer(int size, const F& f) const {
    for (int slot = 0; slot < 2 * size; ++slot) {
      f(Point{*this, slot < size ? slot : view_.length - 2 * size + slot, slot, 2 * size});
    }
  }

  /// There is little time to fetch these lines, so the hint is taken to be about the next group.
  void prefetch(const Bin* array) const {
    if (call_.line % line_group != 0) return;
    ahead_.want(array + place_along_lines(call_.line + line_group, 0, length()),
                Index{line_group} * length());
  }

 private:
  [[nodiscard]] SONOTILE_INLINE Bins& point(int field, int position) const {
    if (!view_.whole_grid)
      return reinterpret_cast<Bins*>(view_.planes[field][position])[call_.vector];
    return reinterpret_cast<Bins*>(slab.work[field])[call_.vector + position * call_.stride];
  }

  /// Only the planes of a whole grid are evenly spaced.
  [[nodiscard]] Strided in_grid(int field) const { return Strided(&point(field, 0), call_.stride); }

  const LinesCall& call_;
  const PencilView& view_;
  Prefetcher& ahead_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

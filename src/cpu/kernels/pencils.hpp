#pragma once

#include "cpu/kernels/line_fft.hpp"

// The CPU's `lines` of PencilWork in engine/work.hpp: the `lanes` columns of one vector.

namespace sonotile::core::cpu::SONOTILE_ISA {

struct PencilsCall : CpuCall {
  const LinePlan& plan;
  const PencilView& pencils;
  int job_number;
  /// Of a plane's vectors.
  Index vector;
  Bins* scratch;
  Prefetcher& ahead;

  static Index scratch_bins(const LinePlan& line) { return 2 * LineTransform::scratch_bins(line); }
};

template <typename Traits, typename View>
class Pencils {
 public:
  using Math = SONOTILE_ISA::Math;

  struct Line : LineTransform {
    Line(const Pencils& lines, int number)
        : LineTransform(lines.call_.plan,
                        lines.call_.scratch + number * scratch_bins(lines.call_.plan),
                        lines.ahead_) {}
  };

  explicit Pencils(const PencilsCall& call)
      : traits(static_cast<const Traits&>(*call.traits)),
        slab(static_cast<const View&>(*call.view)),
        call_(call),
        view_(call.pencils),
        ahead_(call.ahead) {}

  const Traits& traits;
  const View& slab;

  [[nodiscard]] int length() const { return view_.length; }

  void read(const Line& to, int field) const {
    if (view_.whole_grid) {
      to.forward_from(in_grid(field));
      return;
    }
    for (int i = 0; i < view_.length; ++i) {
      const float weight = view_.taper != nullptr ? view_.taper[i] : 1;
      const Bins value = scaled(point(field, i), weight);
      to.line()[i] = view_.twist != nullptr ? value * view_.twist[i] : value;
    }
    to.forward_from(Lines(to.line()));
  }

  void write(const Line& from, int field) const {
    if (view_.whole_grid) {
      from.inverse_to(in_grid(field));
      return;
    }
    from.inverse_to(Lines(from.line()));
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

  void multiply(const Line& to, const Line& from, Factor factor) const {
    const Bin* table = view_.factors[factor];
    if (table == nullptr && &to == &from) return;
    for (int k = 0; k < view_.length; ++k) {
      if (k % 8 == 0) ahead_.template advance<4>();
      to.bin(k) = table != nullptr ? from.bin(k) * table[k] : from.bin(k);
    }
  }

 private:
  [[nodiscard]] Bins& point(int field, int position) const {
    return reinterpret_cast<Bins*>(view_.planes[field][position])[call_.vector];
  }

  /// Only the planes of a whole grid are evenly spaced.
  [[nodiscard]] Lines in_grid(int field) const {
    Bins* first = &point(field, 0);
    return Lines(first, view_.length == 1 ? 0 : &point(field, 1) - first);
  }

  const PencilsCall& call_;
  const PencilView& view_;
  Prefetcher& ahead_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

#pragma once

#include "cpu/kernels/line_fft.hpp"
#include "stages/pencil_work.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

/// A job on the lines along the slowest axis.
class Pencils {
 public:
  static Index scratch_bins(const LinePlan& plan) {
    return 2 * LineTransform::scratch_bins(plan) + plan.length / 4 + 1;
  }

  Pencils(const LinePlan& plan, const PencilView& view, const LineJob& job, Bins* scratch,
          Prefetcher& ahead)
      : view_(view),
        job_(job),
        opposites_(view.twist != nullptr ? view.length - 1 : view.length),
        ahead_(ahead),
        main_(plan, scratch, ahead),
        branch_(plan, scratch + LineTransform::scratch_bins(plan), ahead),
        weights_(&scratch[2 * LineTransform::scratch_bins(plan)].re) {}

  void prefetch(Index first, Index vectors) const {
    for (int i = view_.kept_begin; job_.branch != no_field && i < view_.kept_end; ++i) {
      ahead_.want(&point(job_.branch, i, first), vectors);
    }
    for (int i = 0; i < view_.length; ++i) ahead_.want(&point(job_.field, i, first), vectors);
  }

  /// Works on the `lanes` columns of one vector.
  void transform(Index vector) const {
    load_line(vector);
    weigh(vector);
    const Bin* table = view_.factors[job_.factor];
    if (job_.branch != no_field) {
      each_bin([&](int k, const Bins& weighted) {
        main_.bin(k) = weighted;
        branch_.bin(k) = weighted * table[k];
      });
    } else if (table != nullptr) {
      each_bin([&](int k, const Bins& weighted) { main_.bin(k) = weighted * table[k]; });
    } else {
      each_bin([&](int k, const Bins& weighted) { main_.bin(k) = weighted; });
    }
    store_line(main_, job_.field, vector);
    if (job_.branch != no_field) store_line(branch_, job_.branch, vector);
  }

 private:
  [[nodiscard]] Bins& point(int field, int position, Index vector) const {
    return reinterpret_cast<Bins*>(view_.planes[field][position])[vector];
  }

  /// Only the planes of a whole grid are evenly spaced.
  [[nodiscard]] Lines in_grid(int field, Index vector) const {
    Bins* first = &point(field, 0, vector);
    return Lines(first, view_.length == 1 ? 0 : &point(field, 1, vector) - first);
  }

  void load_line(Index vector) const {
    if (view_.whole_grid) {
      main_.forward_from(in_grid(job_.field, vector));
      return;
    }
    for (int i = 0; i < view_.length; ++i) {
      const float weight = view_.taper != nullptr ? view_.taper[i] : 1;
      const Bins value = scaled(point(job_.field, i, vector), weight);
      main_.line()[i] = view_.twist != nullptr ? value * view_.twist[i] : value;
    }
    main_.forward_from(Lines(main_.line()));
  }

  void store_line(const LineTransform& from, int field, Index vector) const {
    if (view_.whole_grid) {
      from.inverse_to(in_grid(field, vector));
      return;
    }
    from.inverse_to(Lines(from.line()));
    for (int i = view_.kept_begin; i < view_.kept_end; ++i) {
      const Bins& value = from.line()[i];
      point(field, i, vector) = view_.twist != nullptr ? value * conjugate(view_.twist[i]) : value;
    }
  }

  /// The filter's values, which are the same for opposite wavenumbers.
  [[gnu::flatten]] void weigh(Index vector) const {
    const Floats across = load(view_.column_angles + vector * lanes);
    pencil_work::filter<Math>(job_, view_.length, view_.angle_halvings, [&](const auto& f) {
      for (int k = 0; 2 * k <= opposites_; ++k) {
        if (k % 4 == 0) ahead_.advance<4>();
        Bins unit{broadcast(1), Floats{}};
        f(unit, across + view_.line_angles[k]);
        weights_[k] = unit.re;
      }
    });
  }

  template <typename F>
  SONOTILE_INLINE void each_bin(const F& f) const {
    for (int k = 0; k < view_.length; ++k) {
      if (k % 8 == 0) ahead_.advance<4>();
      f(k, scaled(main_.bin(k), weights_[least(k, opposites_ - k)]));
    }
  }

  const PencilView& view_;
  const LineJob& job_;
  /// The sum of the numbers of two bins whose wavenumbers are opposite.
  int opposites_;
  Prefetcher& ahead_;
  LineTransform main_;
  LineTransform branch_;
  Floats* weights_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA

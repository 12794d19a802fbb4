#pragma once

#include "models/heat/kernels/view.hpp"

namespace sonotile::core::heat {

/// A linear function of the squared wavenumber.
struct Rate {
  float diffusion = 0;
  float constant = 0;

  template <typename T>
  [[nodiscard]] SONOTILE_INLINE T at(T wavenumber2) const {
    return wavenumber2 * diffusion + constant;
  }
};

struct PencilJob {
  /// The argument of the k-space correction.
  Rate reference;
  /// What multiplies the correction. It includes the transforms' normalisation.
  Rate factor;
  /// Of FilterPencils: its work field. Of the others: that of the pencils' own axis.
  int field = 0;
  /// Of GradientPencils, in a perfused medium: where the corrected temperature goes.
  int perfusion_field = no_field;
};

struct Pencils : Work<PencilWork, PencilJob> {
  static constexpr int count(const PencilJob& /*job*/) { return 1; }

 protected:
  template <typename Lines, typename Line>
  static SONOTILE_INLINE void apply_root(const Lines& lines, Line& line, const PencilJob& job,
                                         float factor) {
    using Math = Lines::Math;
    lines.filter(line, [&](auto wavenumber2) {
      return Math::exp2(log2_of_correction<Math>(job.reference.at(wavenumber2)) * 0.5F) * factor;
    });
  }
};

/// Applies the correction and a factor. That is the whole change of a homogeneous medium in a step.
struct FilterPencils : Pencils {
  static constexpr FieldSet reads(const PencilJob& job, int /*number*/) { return only(job.field); }
  static constexpr FieldSet writes(const PencilJob& job, int /*number*/) { return only(job.field); }

  template <typename Lines>
  static SONOTILE_INLINE void run(Lines& lines, const PencilJob& job, int /*number*/) {
    using Math = Lines::Math;
    typename Lines::Line line(lines, 0);
    lines.read(line, job.field);
    lines.filter(line, [&](auto wavenumber2) {
      return Math::exp2(log2_of_correction<Math>(job.reference.at(wavenumber2))) *
             job.factor.at(wavenumber2);
    });
    lines.write(line, job.field);
  }
};

/// Applies the correction's root to the temperature, and differentiates a copy along the pencils.
struct GradientPencils : Pencils {
  static constexpr FieldSet reads(const PencilJob& /*job*/, int /*number*/) {
    return only(temperature_spectrum);
  }
  static constexpr FieldSet writes(const PencilJob& job, int /*number*/) {
    return only(temperature_spectrum) | only(job.field) | only(job.perfusion_field);
  }

  template <typename Lines>
  static SONOTILE_INLINE void run(Lines& lines, const PencilJob& job, int /*number*/) {
    typename Lines::Line line(lines, 0);
    typename Lines::Line copy(lines, 1);
    lines.read(line, temperature_spectrum);
    apply_root(lines, line, job, job.factor.constant);
    lines.multiply(copy, line, lines.slab.pencil_gradient);
    lines.write(copy, job.field);
    if (job.perfusion_field != no_field) {
      lines.multiply(copy, line, nullptr);
      apply_root(lines, copy, job, 1);
      lines.write(copy, job.perfusion_field);
    }
    lines.write(line, temperature_spectrum);
  }
};

/// Completes the divergence of the flux, whose other components have been differentiated already,
/// and applies the correction's root.
struct DivergencePencils : Pencils {
  static constexpr FieldSet reads(const PencilJob& job, int /*number*/) {
    return only(0) | only(1) | only(job.field);
  }
  static constexpr FieldSet writes(const PencilJob& /*job*/, int /*number*/) { return only(0); }

  template <typename Lines>
  static SONOTILE_INLINE void run(Lines& lines, const PencilJob& job, int /*number*/) {
    typename Lines::Line sum(lines, 0);
    typename Lines::Line own(lines, 1);
    if (lines.traits.dimensions == 3) {
      lines.read_sum(sum, 0, 1);
    } else {
      lines.read(sum, 0);
    }
    lines.read(own, job.field);
    lines.multiply(own, own, lines.slab.pencil_divergence);
    lines.add(sum, own);
    apply_root(lines, sum, job, job.factor.constant);
    lines.write(sum, 0);
  }
};

}  // namespace sonotile::core::heat

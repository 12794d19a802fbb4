#pragma once

#include "models/steady/kernels/view.hpp"

namespace sonotile::core::steady {

/// Some of a slab's points, each once, with a phasor for each.
struct SparsePhasors {
  Index count = 0;
  /// Among the floats of a work field.
  const Index* places = nullptr;
  const Bin* phasors = nullptr;
};

/// Sets or adds the real part of each phasor times `turn`.
struct Scatter : Work<PointWork, Scatter> {
  SparsePhasors points;
  int field = term_field;
  Bin turn{};
  bool adds = false;

  static constexpr Index count(const View& /*slab*/, const Scatter& job) {
    return job.points.count;
  }

  static SONOTILE_INLINE void run(const Traits& /*traits*/, const View& slab, const Scatter& job,
                                  const Frame& /*frame*/, Index i) {
    float& value = slab.real(job.field)[job.points.places[i]];
    value = (job.points.phasors[i] * job.turn).re + (job.adds ? value : 0);
  }
};

/// Adds a weighted phasor to each witness's mean.
struct Average : Work<PointWork, Combination> {
  static constexpr Index count(const View& slab, const Combination& /*phasor*/) {
    return slab.witness_count;
  }

  static SONOTILE_INLINE void run(const Traits& /*traits*/, const View& slab,
                                  const Combination& phasor, const Frame& /*frame*/, Index i) {
    slab.means[i] = slab.means[i] + phasor.at(slab, slab.witnesses[i]);
  }
};

/// The steps of loading a medium, at every point. Until the last, the maps hold what they are made
/// from: the stiffness the speed, the friction `alpha_coeff`, and the mobility the sum of lambda.
struct Prepare : Work<PointWork, Prepare> {
  enum class Step : unsigned char {
    /// From the staggered density that the first work field holds without gaps, to the term field.
    buoyancy,
    /// From the term field to the buoyancy along x.
    keep_buoyancy,
    /// Adds the term field to lambda.
    add_bound,
    /// Sets the term field to 1 in held air, and to 0 elsewhere.
    mark_air,
    /// The term field is negative at held sources, and positive beside any held point.
    respond,
  };

  Step step = Step::respond;
  bool holds_air = false;
  Tuning tuning;
  /// The part of lambda that is the same everywhere.
  double bound = 0;

  static constexpr Index count(const View& slab, const Prepare& /*job*/) { return slab.points; }

  static SONOTILE_INLINE void run(const Traits& traits, const View& slab, const Prepare& job,
                                  const Frame& /*frame*/, Index point) {
    const auto map = [&](Coefficient which) -> float& {
      return const_cast<float*>(slab.maps[ordinal(which)].values)[point];
    };
    const auto term = [&]() -> float& { return slab.real(term_field)[real_place(traits, point)]; };
    const float density = slab.real(density_field)[point];
    const bool is_air = job.holds_air && density < air_limit;
    if (job.step == Step::buoyancy) {
      const float staggered = slab.real(0)[point];
      term() = 1 / (job.holds_air ? without_air(staggered, density) : staggered);
    } else if (job.step == Step::keep_buoyancy) {
      map(Coefficient::buoyancy) = term();
    } else if (job.step == Step::add_bound) {
      map(Coefficient::mobility) += term();
    } else if (job.step == Step::mark_air) {
      term() = is_air ? 1 : 0;
    } else {
      const bool absorbs = traits.maps[ordinal(Coefficient::friction)] == MapKind::field;
      const auto q = job.tuning.q(map(Coefficient::stiffness), density,
                                  absorbs ? map(Coefficient::friction) : 0);
      const Response own =
          is_air || term() < -0.5F
              ? Response{}
              : response(q, job.bound + map(Coefficient::mobility), slab.pace, term() > 1e-3F);
      map(Coefficient::mobility) = own.mobility;
      map(Coefficient::stiffness) = own.stiffness;
      if (absorbs) map(Coefficient::friction) = own.friction;
    }
  }
};

/// Makes a real field from the pressure's phasor, or from what the term field holds.
struct Extract : Work<PointWork, Extract> {
  enum class Form : unsigned char {
    // From the phasor. The first stays among the term field's real rows.
    real_rows,
    real_part,
    magnitude,
    phase,
    // From the term field: its value, or the sum or the magnitude of that and of what `to` holds.
    term,
    added_term,
    joined_term,
  };

  Form form = Form::real_part;
  Combination phasor;
  float scale = 1;
  /// A field without gaps.
  float* to = nullptr;

  static constexpr Index count(const View& slab, const Extract& /*job*/) { return slab.points; }

  static SONOTILE_INLINE void run(const Traits& traits, const View& slab, const Extract& job,
                                  const Frame& /*frame*/, Index point) {
    const Index place = real_place(traits, point);
    float* term = slab.real(term_field) + place;
    if (job.form >= Form::term) {
      float& to = job.to[point];
      to = job.form == Form::joined_term ? job.scale * hypotf(*term, to)
                                         : *term + (job.form == Form::term ? 0 : to);
      return;
    }
    const Bin value = job.phasor.at(slab, place);
    if (job.form == Form::real_rows) *term = value.re;
    if (job.form == Form::real_part) job.to[point] = value.re;
    if (job.form == Form::magnitude) job.to[point] = job.scale * hypotf(value.re, value.im);
    if (job.form == Form::phase) job.to[point] = atan2f(value.im, value.re);
  }
};

}  // namespace sonotile::core::steady

#pragma once

#include "models/steady/kernels/view.hpp"

namespace sonotile::core::steady {

/// An AxisJob along y or z. The real and imaginary parts of a line are two neighbouring lines.
template <typename Kind>
struct AlongLines : Work<Kind, AxisJob> {
  static constexpr int count(const AxisJob& /*job*/) { return 1; }
  static constexpr FieldSet reads(const AxisJob& job, int /*number*/) {
    return only(job.from) | (job.adds ? only(job.to) : 0);
  }
  static constexpr FieldSet writes(const AxisJob& job, int /*number*/) { return only(job.to); }

  template <typename Lines>
  static SONOTILE_INLINE void run(Lines& lines, const AxisJob& job, int /*number*/) {
    const int axis = Kind::kind == KernelKind::columns ? 1 : lines.traits.dimensions - 1;
    const AxisView& along = lines.slab.axes[axis];
    const bool varies = lines.traits.maps[ordinal(Coefficient::buoyancy)] == MapKind::field;
    if (varies) lines.prefetch(along.buoyancy);

    typename Lines::Line line(lines, 0);
    const auto finish = [&](int derivative, Operator applied) {
      lines.multiply(line, line, along.operators[ordinal(applied)]);
      lines.to_points(line);
      if (job.damped) damp(lines, line, along, derivative, lines.traits.layer_points[axis]);
    };
    lines.read(line, job.from);
    finish(0, job.first);
    if (job.buoyancy == AxisJob::Buoyancy::applied) {
      lines.each([&](const auto& at) {
        if (varies) {
          const auto buoyancy = at.load(along.buoyancy);
          line[at] = {line[at].re * buoyancy.re, line[at].im * buoyancy.im};
        } else {
          line[at] = scaled(line[at], along.uniform_buoyancy);
        }
      });
    } else if (varies && job.buoyancy == AxisJob::Buoyancy::stored) {
      lines.each([&](const auto& at) { at.store(along.buoyancy, line[at]); });
    }
    lines.to_bins(line);
    finish(1, job.second);
    if (job.adds) lines.each([&](const auto& at) { line[at] = line[at] + at.load(job.to); });
    lines.each([&](const auto& at) { at.store(job.to, line[at]); });
  }

 private:
  template <typename Lines, typename Line>
  static SONOTILE_INLINE void damp(const Lines& lines, Line& line, const AxisView& along,
                                   int derivative, int size) {
    lines.each_in_layer(size, [&](const auto& at) {
      auto memory = at.load_layer(along.memory[derivative]);
      const auto gain = at.along(along.gain[derivative]);
      line[at] = {stretched(line[at].re, memory.re, gain), stretched(line[at].im, memory.im, gain)};
      at.store_layer(along.memory[derivative], memory);
    });
  }
};

/// The residual's filter along the slowest axis, on the work field that is its job.
struct BlendPencils : Work<PencilWork, int> {
  static constexpr int count(int /*field*/) { return 1; }
  static constexpr FieldSet reads(int field, int /*number*/) { return only(field); }
  static constexpr FieldSet writes(int field, int /*number*/) { return only(field); }

  template <typename Lines>
  static SONOTILE_INLINE void run(Lines& lines, int field, int /*number*/) {
    typename Lines::Line line(lines, 0);
    lines.blend(line, field, lines.slab.pace.side);
    lines.each([&](const auto& at) { at.store(field, line[at]); });
  }
};

using AlongColumns = AlongLines<ColumnWork>;
using AlongPencils = AlongLines<PencilWork>;

}  // namespace sonotile::core::steady

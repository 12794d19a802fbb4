#pragma once

#include "models/elastic/kernels/view.hpp"

namespace sonotile::core::elastic {

struct LineJob {
  Factor factor = Factor::none;
  int count = 0;
  int from[2] = {};
  int to[2] = {};
};

/// A derivative or a shift along y or z. Both are real operators, so the real and imaginary parts
/// of a line can be two neighbouring lines.
template <typename Kind>
struct AlongLines : Work<Kind, LineJob, SlabView> {
  static constexpr int count(const LineJob& job) { return job.count; }
  static constexpr FieldSet reads(const LineJob& job, int number) { return only(job.from[number]); }
  static constexpr FieldSet writes(const LineJob& job, int number) { return only(job.to[number]); }

  template <typename Lines>
  static SONOTILE_INLINE void run(Lines& lines, const LineJob& job, int number) {
    const int axis = Kind::kind == KernelKind::columns ? 1 : lines.traits.dimensions - 1;
    typename Lines::Line line(lines, 0);
    lines.read(line, job.from[number]);
    lines.multiply(line, line, lines.slab.factors[axis][job.factor]);
    lines.write(line, job.to[number]);
  }
};

using AlongColumns = AlongLines<ColumnWork>;
using AlongPencils = AlongLines<PencilWork>;

}  // namespace sonotile::core::elastic

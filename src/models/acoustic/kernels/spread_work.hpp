#pragma once

#include "models/acoustic/kernels/view.hpp"

namespace sonotile::core::acoustic {

/// Adds up what the elements that overlap at each of a source's points give it in this step.
struct Spread : Work<PointWork, SpreadJob> {
  static constexpr Index count(const View& slab, const SpreadJob& job) {
    return slab.sources[ordinal(job.source)].spread.points;
  }

  static SONOTILE_INLINE void run(const Traits& /*traits*/, const View& slab, const SpreadJob& job,
                                  const Frame& frame, Index point) {
    const SourceView& source = slab.sources[ordinal(job.source)];
    source.spread.values[point] = source.spread.sum(frame.signals + source.first_signal, point);
  }
};

}  // namespace sonotile::core::acoustic

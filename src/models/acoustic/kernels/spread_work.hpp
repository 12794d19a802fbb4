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
    const SpreadView& spread = source.spread;
    float sum = 0;
    for (Index entry = spread.starts[point]; entry < spread.starts[point + 1]; ++entry) {
      sum += spread.weights[entry] * frame.signals[source.first_signal + spread.elements[entry]];
    }
    spread.values[point] = sum;
  }
};

}  // namespace sonotile::core::acoustic

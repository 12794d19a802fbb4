#pragma once

#include "model/portable.hpp"
#include "stages/slab_view.hpp"

namespace sonotile::core::spread_work {

/// Adds up what the elements that overlap at one of a source's points give it in this step.
SONOTILE_INLINE void spread(const SourceView& source, const Frame& frame, Index point) {
  const SpreadView& spread = source.spread;
  float sum = 0;
  for (Index entry = spread.starts[point]; entry < spread.starts[point + 1]; ++entry) {
    sum += spread.weights[entry] * frame.signals[source.first_signal + spread.elements[entry]];
  }
  spread.values[point] = sum;
}

}  // namespace sonotile::core::spread_work

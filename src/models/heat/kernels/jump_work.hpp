#pragma once

#include "models/heat/kernels/view.hpp"

namespace sonotile::core::heat {

struct NodeJob {
  /// The repeats from the last node to this one. 0 for the first node.
  float length = 0;
  /// At how many of those that were skipped the peak and the dose are worked out.
  int samples = 0;
  /// Of one repeat.
  float minutes = 0;
  float base = 0;
};

/// A node is a repeat that has been stepped between jumps, with a peak and a dose of its own. This
/// adds those to the run's, with the ones of the repeats that were skipped before it.
///
/// A skipped repeat starts on the JumpCurve. Its peak, and the steady temperature that would give
/// its dose, lie above that by offsets which change linearly from node to node.
struct CloseNode : Work<RowWork, NodeJob> {
  template <typename Rows>
  static SONOTILE_INLINE void run(const Rows& rows, const NodeJob& job, int /*axis*/) {
    using Math = Rows::Math;
    const auto array = [&](Array which) { return rows.slab.arrays[ordinal(which)]; };
    const float to_excess = job.base - dose_reference;
    const auto steady_rise = [&](auto dose, auto peak) {
      return dose > 0.0F ? excess_for<Math>(dose * (1 / job.minutes)) - to_excess : peak;
    };
    const auto rate = [&](auto steady, auto peak) {
      return peak >= dose_threshold - job.base ? dose_rate<Math>(steady + to_excess)
                                               : decltype(peak){};
    };

    rows.each([&](const auto& at) {
      const auto start = at.load(array(Array::carried_rise));
      const auto change = at.load(array(Array::rise));
      auto peak = at.load(array(Array::repeat_peak));
      auto dose = at.load(array(Array::dose));
      const auto peak_offset = peak - start;
      const auto dose_offset = at.apply(steady_rise, dose, peak) - start;
      if (job.samples > 0) {
        const JumpCurve curve(at.load(array(Array::node_start)), at.load(array(Array::node_change)),
                              start, change, job.length);
        const auto peak_drift = at.load(array(Array::node_peak_offset)) - peak_offset;
        const auto dose_drift = at.load(array(Array::node_dose_offset)) - dose_offset;
        const float repeats = (job.length - 1) / static_cast<float>(job.samples);
        auto rates = at.zero();
        for (int sample = 0; sample < job.samples; ++sample) {
          const float repeat = 0.5F + (static_cast<float>(sample) + 0.5F) * repeats;
          const float left = 1 - repeat * (1 / job.length);
          const auto first = curve.at(repeat);
          const auto highest = first + peak_offset + peak_drift * left;
          peak = at.larger(peak, highest);
          rates = rates + at.apply(rate, first + dose_offset + dose_drift * left, highest);
        }
        dose = dose + rates * (repeats * job.minutes);
      }
      at.store(array(Array::peak), at.larger(at.load(array(Array::peak)), peak));
      at.store(array(Array::carried_dose), at.load(array(Array::carried_dose)) + dose);
      at.store(array(Array::dose), at.zero());
      at.store(array(Array::node_start), start);
      at.store(array(Array::node_change), change);
      at.store(array(Array::node_peak_offset), peak_offset);
      at.store(array(Array::node_dose_offset), dose_offset);
    });
  }
};

}  // namespace sonotile::core::heat

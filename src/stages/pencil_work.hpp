#pragma once

#include "physics/multipliers.hpp"
#include "stages/slab_view.hpp"

namespace sonotile::core::pencil_work {

/// Applies a job's filter and scale. `each(f)` calls f(bin, theta^2) for the bins of a line.
template <typename Math, typename Each>
SONOTILE_INLINE void filter(const LineJob& job, int length, int angle_halvings, const Each& each) {
  const float scale = job.scale / static_cast<float>(length);
  const auto apply = [&](const auto& multiplier) {
    each([&](auto& bin, auto theta2) { bin = scaled(bin, multiplier(theta2) * scale); });
  };
  switch (job.filter) {
    case Filter::none:
      apply([](auto) { return 1.0F; });
      break;
    case Filter::derivative_correction:
      apply([&](auto theta2) {
        return physics::kspace_corrections(theta2, angle_halvings).derivative;
      });
      break;
    case Filter::source_correction:
      apply(
          [&](auto theta2) { return physics::kspace_corrections(theta2, angle_halvings).source; });
      break;
    case Filter::power:
      apply([&](auto theta2) { return physics::fractional_power<Math>(theta2, job.exponent); });
      break;
  }
}

}  // namespace sonotile::core::pencil_work

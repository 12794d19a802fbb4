#include "models/common/loudest_point.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"

namespace sonotile::core {

void follow_loudest_point(const ferry::Communicator& ranks, const Slabs& slabs,
                          const LoudestValue& loudest, const std::function<void()>& step) {
  // A resolved wave changes by less than this share of its crest in a step.
  constexpr double least_first_change = 0.25;
  // No beat between stable modes lifts the loudest point so far.
  constexpr double proof_of_growth = 100;
  constexpr int most_steps = 1000;

  const std::vector<double> peaks = ranks.all_gather_value(loudest.peak);
  const auto owner = static_cast<int>(std::ranges::max_element(peaks) - peaks.begin());
  if (peaks[owner] == 0) return;
  const auto read = [&] {
    for (const Slab& slab : slabs) slab.backend().finish();
    float value = 0;
    if (const Slab& slab = slabs[loudest.slab]; ranks.rank() == owner) {
      slab.backend().download(&value, loudest.value, sizeof value);
    }
    return double{ranks.broadcast_value(value, owner)};
  };

  const double first = read();
  double last = first;
  double start = std::abs(first);
  double last_change = 0;
  // The rest of the wave adds to every other change, so each is compared with the last but one.
  double older_change = least_first_change * first;
  for (int steps = 0; steps < most_steps; ++steps) {
    step();
    const double change = read() - last;
    last += change;
    // A standing wave may just be passing through 0.
    if (steps == 0) start = std::max(start, std::abs(last));
    if (!(std::abs(last) < proof_of_growth * start)) {
      throw Divergence(
          "the run has blown up: after the last step, the wave's loudest point changes sign and "
          "grows at every step");
    }
    if (change * last_change > 0 || std::abs(change) <= std::abs(older_change)) return;
    older_change = std::exchange(last_change, change);
  }
}

}  // namespace sonotile::core

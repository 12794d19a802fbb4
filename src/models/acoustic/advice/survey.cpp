#include "models/acoustic/advice/survey.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sonotile::core::acoustic {

Material worst_material(const MediumExtremes& medium, const ContrastSpeeds& contrasts) {
  const double speed = medium.speed.highest;
  return {speed, medium.absorption.highest, std::max(1.0, contrasts.estimate / speed),
          std::max(1.0, contrasts.bound / speed)};
}

Stability stability_of(const Problem& problem, const MediumExtremes& medium, ProblemData& data) {
  const Material worst = worst_material(medium, speeds_of_contrasts(problem, data));
  Stability found{.stable = is_stable(problem, worst, problem.dt)};
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    found.cfl = std::max(found.cfl, worst.speed * problem.dt / problem.grid.axes.at(axis).spacing);
  }
  double dt = problem.dt;
  while (is_stable(problem, worst, dt)) {
    if (dt > widest_margin * problem.dt) return found;
    dt *= 1.1;
  }
  found.largest_dt = stability_limit(problem, worst, dt);
  if (!found.stable && found.largest_dt && worst.contrast_bound > 1) {
    found.warning = formatted(
        "dt is {:.3g} s, which may be unstable where the density changes sharply; {:.3g} s would "
        "be stable",
        problem.dt, 0.95 * *found.largest_dt);
  }
  return found;
}

}  // namespace sonotile::core::acoustic

#include "app/summary.hpp"

#include <fmt/ranges.h>

#include <vector>

#include "model/text.hpp"

namespace sonotile {

std::string describe_grid(const Problem& problem) {
  std::vector<Index> points;
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    points.push_back(problem.grid.axes.at(axis).points);
  }
  return formatted("{} points, {} steps of {:.4g} ns", fmt::join(points, " x "), problem.steps,
                   1e9 * problem.dt);
}

std::string describe_physics(const Problem& problem) {
  const Medium& medium = problem.medium;
  std::string absorption = "lossless";
  if (medium.absorption == Absorption::stokes) absorption = "Stokes absorption";
  if (medium.absorption == Absorption::power_law) {
    absorption = formatted("power-law absorption (y = {})", medium.alpha_power);
  }
  return formatted("{}, {}", medium.nonlinear ? "nonlinear" : "linear", absorption);
}

}  // namespace sonotile

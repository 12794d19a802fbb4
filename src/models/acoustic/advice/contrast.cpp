#include "models/acoustic/advice/contrast.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "base/extremes.hpp"
#include "models/common/bulk.hpp"
#include "models/common/smoothing.hpp"

// The squared frequencies of the grid's modes are the eigenvalues of the sum over the axes of
// s D' (1 / rho_sg) D s, where s is the root of the stiffness rho c^2 and D is the staggered
// derivative. The weights of D alternate in sign, so the matrix has the eigenvalues of its absolute
// values, and none of those exceeds its largest row sum. A row sum is two smoothings of s.

namespace sonotile::core::acoustic {
namespace {

using namespace smoothing;

/// The row sum leaves out that the k-space correction also couples points across the derivative.
constexpr double safety_factor = 1.05;

/// Each axis's share of the largest squared wavenumber.
std::array<float, 3> shares_of(const Grid& grid) {
  std::array<float, 3> shares{};
  for (int a = 0; a < grid.dimensions(); ++a) {
    const Axis& axis = grid.axes.at(a);
    if (axis.points > 1) shares.at(a) = 1 / (axis.spacing * axis.spacing);
  }
  const float total = shares[0] + shares[1] + shares[2];
  for (float& share : shares) share = total > 0 ? share / total : 0;
  return shares;
}

}  // namespace

ContrastSpeeds speeds_of_worst_contrasts(double highest_speed, Extremes density) {
  if (density.lowest == density.highest) return {};
  constexpr int samples = 64;
  const double ratio = double{density.highest} / density.lowest;
  const double nearest = 2 * weight_of(0);
  double largest = 0;
  // A point's own density, over the lowest, enters its root and its two nearest staggered points.
  for (int i = 0; i <= samples; ++i) {
    const double own = std::pow(ratio, static_cast<double>(i) / samples);
    largest = std::max(largest, std::sqrt(own * ratio) * (2 * nearest / (own + 1) + 1 - nearest));
  }
  const double bound = highest_speed * std::sqrt(ratio);
  return {std::min(bound, safety_factor * highest_speed * std::sqrt(largest)), bound};
}

ContrastSpeeds speeds_of_contrasts(const Problem& problem, ProblemData& data) {
  if (problem.medium.uniform_value(InputField::density)) return {};
  const Grid& grid = problem.grid;
  const int across = grid.dimensions() - 1;
  const Index planes = grid.axes.at(across).points;
  const auto read = [&](InputField field, Index plane) {
    const Index rows = grid.rows() / planes;
    const Index first = wrapped(plane, planes) * rows;
    return read_rows(problem, data, field, {first, first + rows});
  };
  Extremes densities;
  const auto read_density = [&](InputField field, Index plane) {
    Plane values = read(field, plane);
    const auto [lowest, highest] = std::ranges::minmax(values);
    densities.include({lowest, highest});
    return values;
  };
  const auto over_density = [&](Plane values, int axis, Index plane) {
    const auto field = static_cast<InputField>(ordinal(InputField::staggered_density_x) + axis);
    std::ranges::transform(values, read_density(field, plane), values.begin(), std::divides());
    return values;
  };
  PlaneWindow roots([&](Index plane) {
    Plane values = read_density(InputField::density, plane);
    std::ranges::transform(values, read(InputField::sound_speed, plane), values.begin(),
                           [](float density, float speed) { return speed * std::sqrt(density); });
    return values;
  });
  PlaneWindow fluxes(
      [&](Index plane) { return over_density(roots.smoothed_at(plane, true), across, plane); });

  const std::array<float, 3> shares = shares_of(grid);
  float largest = 0;
  float largest_root = 0;
  for (Index plane = 0; plane < planes; ++plane) {
    const Plane& root = roots.at(plane);
    Plane sums(root.size());
    add_scaled(sums.data(), fluxes.smoothed_at(plane, false).data(), std::ssize(sums),
               shares.at(across));
    for (int axis = 0; axis < across; ++axis) {
      const Index points = grid.axes.at(axis).points;
      const Index stride = axis == 0 ? 1 : grid.axes[0].points;
      const Plane flux = over_density(smoothed(root, points, stride, true), axis, plane);
      add_scaled(sums.data(), smoothed(flux, points, stride, false).data(), std::ssize(sums),
                 shares.at(axis));
    }
    for (std::size_t i = 0; i < sums.size(); ++i) largest = std::max(largest, root[i] * sums[i]);
    largest_root = std::max(largest_root, std::ranges::max(root));
    roots.drop_before(plane + 1);
    fluxes.drop_before(plane + 1 - reach);
  }
  if (densities.lowest == densities.highest) return {};
  const double bound = largest_root / std::sqrt(densities.lowest);
  return {std::min(bound, safety_factor * std::sqrt(largest)), bound};
}

}  // namespace sonotile::core::acoustic

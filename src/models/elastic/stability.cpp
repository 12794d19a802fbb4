#include "models/elastic/stability.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "engine/layout.hpp"
#include "models/common/bulk.hpp"
#include "models/common/smoothing.hpp"

// A step is stable if dt^2 A + 2 dt V has no eigenvalue above 4, where A gives the accelerations of
// a displacement through the moduli, and V through the viscosities. Take the absolute values of
// that matrix, and apply it to any positive displacement: no eigenvalue exceeds the largest ratio
// of the result to the displacement. The derivatives then become smoothings. Each component of the
// trial displacement is its axis's largest wavenumber, which is exact in a uniform medium, and may
// be weighted by the inverse root of the density, which is far closer beside air.

namespace sonotile::core::elastic {
namespace {

using smoothing::Plane;

double squared_wavenumber_along(const Axis& axis) {
  return axis.points > 1 ? std::pow(std::numbers::pi / axis.spacing, 2) : 0;
}

double step_for_row(double stiffness, double viscosity) {
  return 4 / (viscosity + std::sqrt(viscosity * viscosity + 4 * stiffness));
}

Plane read_plane(const Problem& problem, ProblemData& data, InputField field, Index plane) {
  const Index own = smoothing::wrapped(plane, plane_count(problem.grid));
  return read_rows(problem, data, field, rows_of(problem.grid, {own, own + 1}));
}

/// The forces on one velocity's points of the trial displacement, over the squared wavenumber, for
/// planes in ascending order. In a viscous medium, a plane is followed by that of the viscosities.
class TrialForces {
 public:
  TrialForces(const Problem& problem, ProblemData& data, int axis, bool weighted)
      : problem_(problem), data_(data), axis_(axis) {
    for (int b = 0; b < problem.grid.dimensions(); ++b) {
      displacements_.emplace_back([this, b, weighted](Index plane) {
        Plane values = read_plane(problem_, data_, staggered_density_along(b), plane);
        for (float& value : values) value = weighted ? 1 / std::sqrt(value) : 1;
        return values;
      });
      stresses_.emplace_back([this, b](Index plane) { return stress(b, plane); });
    }
  }
  TrialForces(const TrialForces&) = delete;
  TrialForces& operator=(const TrialForces&) = delete;
  ~TrialForces() = default;

  const Plane& displacement(Index plane) { return displacements_[axis_].at(plane); }

  Plane at(Index plane) {
    Plane sums;
    for (int b = 0; b < problem_.grid.dimensions(); ++b)
      add(sums, smoothed(stresses_[b], b, plane, b == axis_), b == axis_ ? 1 : share_of(b));
    for (int b = 0; b < problem_.grid.dimensions(); ++b) {
      const Index reach = b == pencil_axis(problem_.grid) ? smoothing::reach : 0;
      stresses_[b].drop_before(plane + 1 - reach);
      displacements_[b].drop_before(plane - smoothing::reach);
    }
    return sums;
  }

 private:
  static void add(Plane& sums, const Plane& part, float weight) {
    sums.resize(part.size());
    smoothing::add_scaled(sums.data(), part.data(), std::ssize(part), weight);
  }

  [[nodiscard]] float share_of(int axis) const {
    const Grid& grid = problem_.grid;
    return static_cast<float>(squared_wavenumber_along(grid.axes.at(axis)) /
                              squared_wavenumber(grid));
  }

  [[nodiscard]] Plane smoothed(smoothing::PlaneWindow& planes, int axis, Index plane,
                               bool to_staggered) const {
    const Grid& grid = problem_.grid;
    if (axis == pencil_axis(grid)) return planes.smoothed_at(plane, to_staggered);
    return smoothing::smoothed(planes.at(plane), grid.axes.at(axis).points,
                               axis == 0 ? 1 : grid.axes[0].points, to_staggered);
  }

  /// A strain times a modulus, and then times its viscosity. A negative lambda or chi counts as 0,
  /// since it only lowers the energy.
  [[nodiscard]] Plane times(const Plane& strain, InputField modulus, Index plane) const {
    constexpr int to_viscosity = ordinal(InputField::chi) - ordinal(InputField::lambda);
    Plane products;
    for (int law = 0; law < (problem_.elasticity.viscous ? 2 : 1); ++law) {
      const auto field = static_cast<InputField>(ordinal(modulus) + law * to_viscosity);
      std::ranges::transform(read_plane(problem_, data_, field, plane), strain,
                             std::back_inserter(products),
                             [](float value, float own) { return std::max(0.0F, value) * own; });
    }
    return products;
  }

  /// The stress that is differentiated along `b`.
  Plane stress(int b, Index plane) {
    Plane strain;
    if (b != axis_) {
      add(strain, smoothed(displacements_[axis_], b, plane, true), 1);
      add(strain, smoothed(displacements_[b], axis_, plane, true), 1);
      return times(strain, staggered_along(InputField::mu, axis_, b), plane);
    }
    Plane sums;
    for (int c = 0; c < problem_.grid.dimensions(); ++c) {
      const Plane own = smoothed(displacements_[c], c, plane, false);
      add(strain, own, share_of(c));
      if (c == axis_) add(sums, times(own, InputField::mu, plane), 2 * share_of(c));
    }
    add(sums, times(strain, InputField::lambda, plane), 1);
    return sums;
  }

  const Problem& problem_;
  ProblemData& data_;
  int axis_;
  std::vector<smoothing::PlaneWindow> displacements_;
  std::vector<smoothing::PlaneWindow> stresses_;
};

double step_by_trial(const Problem& problem, ProblemData& data, bool weighted) {
  const Grid& grid = problem.grid;
  const double wavenumber2 = squared_wavenumber(grid);
  double step = HUGE_VAL;
  for (int a = 0; a < grid.dimensions() && wavenumber2 > 0; ++a) {
    TrialForces trial(problem, data, a, weighted);
    for (Index plane = 0; plane < plane_count(grid); ++plane) {
      const Plane density = read_plane(problem, data, staggered_density_along(a), plane);
      const Plane forces = trial.at(plane);
      const Plane& displacement = trial.displacement(plane);
      for (std::size_t i = 0; i < density.size(); ++i) {
        const double scale = wavenumber2 / density[i] / displacement[i];
        const double stiffness = scale * forces[i];
        const double viscosity =
            problem.elasticity.viscous ? scale * forces[density.size() + i] : 0;
        if (step * (step * stiffness + 2 * viscosity) <= 4) continue;
        step = std::min(step, step_for_row(stiffness, viscosity));
      }
    }
  }
  return step;
}

/// Empty unless every map is one number, and the same at all its places.
std::optional<double> uniform_limit(const Problem& problem) {
  const Medium& medium = problem.medium;
  if (std::ranges::count(std::span(medium.uniform).subspan(ordinal(InputField::lambda)),
                         std::optional<float>()) > 0)
    return std::nullopt;
  const std::optional<float> density = medium.uniform_value(InputField::staggered_density_x);
  const auto value = [&](InputField field) {
    return double{medium.uniform_value(field).value_or(0)};
  };
  for (int b = 1; b < problem.grid.dimensions(); ++b) {
    if (medium.uniform_value(staggered_density_along(b)) != density) return std::nullopt;
    for (int a = 0; a < b; ++a) {
      for (const InputField field : {InputField::mu, InputField::eta}) {
        if (value(staggered_along(field, a, b)) != value(field)) return std::nullopt;
      }
    }
  }
  if (!density) return std::nullopt;
  const double mu = value(InputField::mu);
  const double eta = value(InputField::eta);
  return std::min(longest_step(problem.grid, value(InputField::lambda) + 2 * mu,
                               value(InputField::chi) + 2 * eta, *density),
                  longest_step(problem.grid, mu, eta, *density));
}

}  // namespace

double squared_wavenumber(const Grid& grid) {
  double sum = 0;
  for (const Axis& axis : grid.axes) sum += squared_wavenumber_along(axis);
  return sum;
}

double longest_step(const Grid& grid, double modulus, double viscosity, double density) {
  const double scale = squared_wavenumber(grid) / density;
  return step_for_row(modulus * scale, viscosity * scale);
}

double stable_step(const Problem& problem, ProblemData& data, double enough) {
  if (const std::optional<double> limit = uniform_limit(problem)) return *limit;
  const double step = step_by_trial(problem, data, true);
  return step >= enough ? step : std::max(step, step_by_trial(problem, data, false));
}

}  // namespace sonotile::core::elastic

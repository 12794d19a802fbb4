#include "models/elastic/materials.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/layout.hpp"
#include "models/common/pml.hpp"
#include "models/common/smoothing.hpp"

namespace sonotile::core::elastic {
namespace {

bool is_on_edges(InputField field) {
  return field != InputField::lambda && field != InputField::mu && field != InputField::chi &&
         field != InputField::eta;
}

smoothing::Plane derive_plane(InputField field, Range rows, const PropertyReader& read) {
  std::array<std::vector<float>, property_count> maps;
  for (int number = 0; number < property_count; ++number) {
    const auto property = static_cast<Property>(number);
    if (depends_on(field, property)) maps.at(number) = read(property, rows);
  }
  smoothing::Plane values(maps[0].size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    Material material{};
    for (int number = 0; number < property_count; ++number) {
      if (!maps[number].empty()) material[number] = maps[number][i];
    }
    values[i] = static_cast<float>(coefficient_in(material, field));
  }
  return values;
}

float harmonic_mean(float a, float b, float c, float d) {
  if (a == b && a == c && a == d) return a;
  if (a == 0 || b == 0 || c == 0 || d == 0) return 0;
  return static_cast<float>(4 / (1.0 / a + 1.0 / b + 1.0 / c + 1.0 / d));
}

}  // namespace

bool depends_on(InputField field, Property property) {
  if (field < InputField::lambda) return false;
  if (property == Property::speed) return field == InputField::lambda || field == InputField::chi;
  if (property == Property::loss) return field == InputField::chi;
  return property != Property::shear_loss || field >= InputField::chi;
}

double coefficient_in(const Material& material, InputField field) {
  // From dB / (MHz^2 cm) to Np / ((rad/s)^2 m).
  constexpr double unit = 5 * std::numbers::ln10 / (4e12 * std::numbers::pi * std::numbers::pi);
  const bool viscous = field >= InputField::chi;
  const auto& [density, speed, shear_speed, loss, shear_loss] = material;
  const auto of_wave = [viscous, rho = density](double c, double alpha) {
    return rho * c * c * (viscous ? 2 * c * alpha * unit : 1);
  };
  const double shear = of_wave(shear_speed, shear_loss);
  const bool first = field == InputField::lambda || field == InputField::chi;
  return first ? of_wave(speed, loss) - 2 * shear : shear;
}

void derive_rows(InputField field, const Grid& grid, Range rows, const PropertyReader& read,
                 std::span<float> values) {
  smoothing::PlaneWindow planes(
      [&](Index plane) { return derive_plane(field, rows_of(grid, {plane, plane + 1}), read); });
  const Index length = grid.axes[0].points;
  const Index ny = grid.axes[1].points;
  const Index per_plane = rows_per_plane(grid);
  const int pair =
      std::max(0, ordinal(field) -
                      ordinal(field < InputField::chi ? InputField::mu_xy : InputField::eta_xy));
  const auto [a, b] = axes_of(static_cast<Quantity>(ordinal(Quantity::stress_xy) + pair));
  // In the last plane of an axis that has a PML, k-Wave takes the point's own value.
  const auto has_next = [&](int axis, Index place) {
    return place + 1 < grid.axes.at(axis).points || grid.axes.at(axis).pml_size == 0;
  };
  const auto place_of = [&](int axis, Index row) { return axis == 1 ? row % ny : row / ny; };
  const auto next_row = [&](int axis, Index row) {
    const Index place = place_of(axis, row);
    return row + ((place + 1) % grid.axes.at(axis).points - place) * (axis == 1 ? 1 : ny);
  };
  const auto at = [&](Index row) { return &planes.at(row / per_plane)[row % per_plane * length]; };
  for (Index row = rows.begin; row < rows.end; ++row) {
    planes.drop_before(row / per_plane);
    float* const to = &values[(row - rows.begin) * length];
    const float* own = at(row);
    std::copy_n(own, length, to);
    if (!is_on_edges(field) || !has_next(b, place_of(b, row))) continue;
    const float* beyond = at(next_row(b, row));
    if (a == 0) {
      for (Index x = 0; x < length && has_next(0, x); ++x) {
        const Index next = x + 1 < length ? x + 1 : 0;
        to[x] = harmonic_mean(own[x], own[next], beyond[x], beyond[next]);
      }
    } else if (has_next(a, place_of(a, row))) {
      const float* beside = at(next_row(a, row));
      const float* opposite = at(next_row(b, next_row(a, row)));
      for (Index x = 0; x < length; ++x)
        to[x] = harmonic_mean(own[x], beside[x], beyond[x], opposite[x]);
    }
  }
}

bool hold_solid_and_gas(std::span<const float> densities, std::span<const float> shear_speeds) {
  constexpr float contrast = 20;
  const float lightest = std::ranges::min(densities);
  for (std::size_t i = 0; i < densities.size(); ++i) {
    if (shear_speeds[i] > 0 && densities[i] > contrast * lightest) return true;
  }
  return false;
}

std::array<LayerProfiles, 3> layer_profiles(const Problem& problem, bool for_free_surfaces) {
  const double multi_axial_ratio = for_free_surfaces ? 1 : 0.1;
  std::array<LayerProfiles, 3> layers;
  for (int axis = 0; axis < problem.grid.dimensions(); ++axis) {
    const Axis& along = problem.grid.axes.at(axis);
    const double strength =
        double{along.pml_alpha} * problem.medium.reference_speed * problem.dt / 2 / along.spacing;
    for (const int staggered : {0, 1}) {
      const auto profile = [&](double ratio) {
        return pml_table(along, staggered / 2.0, [&](double grading) {
          return std::max(1e-30, std::exp(-ratio * strength * grading));
        });
      };
      layers.at(axis).own.at(staggered) = profile(1);
      layers.at(axis).others.at(staggered) = profile(multi_axial_ratio);
    }
  }
  return layers;
}

}  // namespace sonotile::core::elastic

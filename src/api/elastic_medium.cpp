#include "api/elastic_medium.hpp"

#include <algorithm>
#include <numbers>

#include "api/checks.hpp"
#include "api/field_state.hpp"
#include "models/common/bulk.hpp"
#include "models/elastic/stability.hpp"

namespace sonotile::api {
namespace {

using core::elastic::Property;

core::Extremes extremes_of(const Medium& medium, Property property) {
  return require(core::Bound::finite, "a map", map_of(medium, property));
}

core::elastic::Material greatest_values(const Medium& medium) {
  core::elastic::Material material{};
  for (int number = 0; number < core::elastic::property_count; ++number)
    material.at(number) = extremes_of(medium, static_cast<Property>(number)).highest;
  return material;
}

/// Calls `visit` with the values of some maps at each point, unless their shapes differ.
template <std::size_t Count, typename Visit>
void each_point(const std::array<const Field*, Count>& maps, const Visit& visit) {
  const Field& largest = **std::ranges::max_element(maps, {}, &Field::size);
  for (const Field* map : maps) {
    if (map->size() > 1 && map->shape() != largest.shape()) return;
  }
  for (Index first = 0; first < largest.size(); first += core::values_per_read) {
    const Index count = std::min(core::values_per_read, largest.size() - first);
    std::array<std::vector<float>, Count> pieces;
    std::ranges::transform(maps, pieces.begin(), [&](const Field* map) {
      return map->size() == 1 ? std::vector(count, values_from(*map, map->data(), 1)[0])
                              : values_from(*map, map->data() + first, count);
    });
    for (Index i = 0; i < count; ++i)
      std::apply([&](const auto&... of) { visit(of[i]...); }, pieces);
  }
}

}  // namespace

core::Extremes check_shear(const Medium& medium) {
  const bool has_shear_loss =
      require(core::Bound::not_negative, "alpha_coeff_shear", medium.alpha_coeff_shear).highest > 0;
  if (!medium.shear_speed) {
    if (has_shear_loss) refuse("alpha_coeff_shear is given, but shear_speed is not");
    return {};
  }
  require(core::Bound::not_negative, "shear_speed", *medium.shear_speed);
  if (medium.b_on_a) {
    if (const auto [lowest, highest] = require(core::Bound::finite, "BonA", *medium.b_on_a);
        lowest != 0 || highest != 0)
      refuse("BonA is given with shear_speed, but an elastic medium is linear; drop one of them");
  }
  if (has_shear_loss || extremes_of(medium, Property::loss).highest > 0) {
    if (medium.alpha_power != 2) {
      refuse(
          "alpha_power is {}; with shear_speed it must be 2. To keep the loss at f MHz, multiply "
          "the coefficients by f^({} - 2)",
          medium.alpha_power, medium.alpha_power);
    }
    if (medium.alpha_mode == AlphaMode::no_absorption)
      refuse("alpha_mode is \"no_absorption\"; for a lossless elastic medium, drop the losses");
  }
  core::Extremes solid;
  each_point(std::array{&medium.sound_speed, &*medium.shear_speed}, [&](float speed, float shear) {
    // The bulk modulus must be positive.
    if (shear >= std::numbers::sqrt3 / 2 * speed) {
      refuse(
          "shear_speed is {} where sound_speed is {}; in a solid it is less than 0.866 times that",
          shear, speed);
    }
    if (shear > 0) solid.include({shear, shear});
  });
  return solid;
}

bool has_negative_bulk_viscosity(const Medium& medium, int dimensions) {
  using core::InputField;
  if (extremes_of(medium, Property::shear_loss).highest == 0) return false;
  bool found = false;
  each_point(std::array{&medium.sound_speed, &map_of(medium, Property::shear_speed),
                        &medium.alpha_coeff, &medium.alpha_coeff_shear},
             [&](auto... values) {
               // The density does not change the sign.
               const core::elastic::Material material{1, values...};
               found = found ||
                       core::elastic::bulk_viscosity_is_negative(
                           core::elastic::coefficient_in(material, InputField::chi),
                           core::elastic::coefficient_in(material, InputField::eta), dimensions);
             });
  return found;
}

const Field& map_of(const Medium& medium, Property property) {
  static const Field none = 0.0;
  const std::array maps{&medium.density, &medium.sound_speed,
                        medium.shear_speed ? &*medium.shear_speed : &none, &medium.alpha_coeff,
                        &medium.alpha_coeff_shear};
  return *maps.at(core::ordinal(property));
}

void describe_moduli(const Medium& medium, core::Problem& problem) {
  using core::InputField;
  const core::elastic::Material greatest = greatest_values(medium);
  const auto is_zero = [&](Property property) { return greatest.at(core::ordinal(property)) == 0; };
  const bool has_shear_loss = !is_zero(Property::shear_speed) && !is_zero(Property::shear_loss);
  problem.elastic = true;
  problem.elasticity = {.viscous = has_shear_loss || !is_zero(Property::loss),
                        .holds_whole_velocity = true};
  for (int number = ordinal(InputField::lambda); number < core::input_field_count; ++number) {
    const auto field = static_cast<InputField>(number);
    bool vanishes = field >= InputField::eta ? !has_shear_loss : is_zero(Property::shear_speed);
    if (field == InputField::lambda) vanishes = false;
    if (field == InputField::chi) vanishes = !problem.elasticity.viscous;
    bool varies = false;
    for (int which = 0; which < core::elastic::property_count; ++which) {
      const auto property = static_cast<Property>(which);
      const auto [lowest, highest] = extremes_of(medium, property);
      varies = varies || (depends_on(field, property) && lowest != highest);
    }
    const auto value = static_cast<float>(core::elastic::coefficient_in(greatest, field));
    problem.medium.uniform.at(number) = varies && !vanishes ? std::nullopt : std::optional(value);
  }
}

double surely_stable_dt(const Medium& medium, const core::Grid& grid) {
  using core::InputField;
  using core::elastic::coefficient_in;
  const core::elastic::Material greatest = greatest_values(medium);
  // Lambda is at most lambda + 2 mu, and likewise chi.
  const auto bound = [&](InputField first, InputField second) {
    return coefficient_in(greatest, first) + 4 * coefficient_in(greatest, second);
  };
  return core::elastic::longest_step(grid, bound(InputField::lambda, InputField::mu),
                                     bound(InputField::chi, InputField::eta),
                                     extremes_of(medium, Property::density).lowest);
}

}  // namespace sonotile::api

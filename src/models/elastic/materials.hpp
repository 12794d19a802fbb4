#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "models/common/problem.hpp"

// From speeds and losses to what an elastic input file holds.

namespace sonotile::core::elastic {

/// What a user says of a material. The losses are in dB / (MHz^2 cm).
enum class Property : std::uint8_t { density, speed, shear_speed, loss, shear_loss };
inline constexpr int property_count = 5;

/// By Property.
using Material = std::array<double, property_count>;

/// Whether a field of an elastic medium follows from a property. It is false for the densities.
[[nodiscard]] bool depends_on(InputField field, Property property);

/// One of the fields from `lambda` on, in a uniform material.
[[nodiscard]] double coefficient_in(const Material& material, InputField field);

/// Gives whole planes of a property.
using PropertyReader = std::function<std::vector<float>(Property property, Range rows)>;

/// Fills `values` with rows of such a field. On a cell's edge it is the harmonic mean of four
/// points, and so 0 beside a fluid. That mean wraps round an axis that has no PML.
void derive_rows(InputField field, const Grid& grid, Range rows, const PropertyReader& read,
                 std::span<float> values);

/// Whether some points hold both a solid and something far lighter.
[[nodiscard]] bool hold_solid_and_gas(std::span<const float> densities,
                                      std::span<const float> shear_speeds);

/// k-Wave's multi-axial PML, with its default ratio. That feeds the waves of a solid that has a
/// free surface within the layers. With `for_free_surfaces` the ratio is 1, which damps all parts
/// alike and so can feed nothing.
[[nodiscard]] std::array<LayerProfiles, 3> layer_profiles(const Problem& problem,
                                                          bool for_free_surfaces);

/// An even compression in so many dimensions then makes energy. Rounding does not count.
[[nodiscard]] inline bool bulk_viscosity_is_negative(double chi, double eta, int dimensions) {
  return chi + 2 * eta / dimensions < -1e-5 * eta;
}

}  // namespace sonotile::core::elastic

#pragma once

#include <sonotile/medium.hpp>

#include "models/elastic/materials.hpp"

// A caller's medium that has a shear speed, in the solver's terms.

namespace sonotile::api {

/// Refuses what no elastic medium may have, and a shear loss without a shear speed. Gives the
/// extremes of the shear speed where that is not 0.
core::Extremes check_shear(const Medium& medium);

[[nodiscard]] bool has_negative_bulk_viscosity(const Medium& medium, int dimensions);

[[nodiscard]] const Field& map_of(const Medium& medium, core::elastic::Property property);

/// Makes the problem elastic, and says which of its moduli and viscosities are uniform.
void describe_moduli(const Medium& medium, core::Problem& problem);

/// A step that the maps' extremes alone show to be stable.
[[nodiscard]] double surely_stable_dt(const Medium& medium, const core::Grid& grid);

}  // namespace sonotile::api

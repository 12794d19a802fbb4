#pragma once

#include "models/common/streams.hpp"

// There is no k-space correction, so the time step is limited.

namespace sonotile::core::elastic {

/// The largest on the grid.
[[nodiscard]] double squared_wavenumber(const Grid& grid);

/// The longest stable step of a wave with this modulus and viscosity, in a uniform medium. With the
/// greatest of lambda, mu, chi and eta, as lambda + 2 mu and chi + 2 eta, and the least density, it
/// holds for any medium.
[[nodiscard]] double longest_step(const Grid& grid, double modulus, double viscosity,
                                  double density);

/// A step that is stable in this medium. That is the limit itself in a uniform one, and a third
/// less than it beside air. It looks no further once it has found `enough`. It reads the maps
/// several times, and holds about 120 planes.
[[nodiscard]] double stable_step(const Problem& problem, ProblemData& data, double enough);

}  // namespace sonotile::core::elastic

#pragma once

#include <vector>

#include "models/common/problem.hpp"

// The constants of the scheme, worked out on the host in double precision.

namespace sonotile::core::acoustic {

/// theta / |k|
[[nodiscard]] double angle_per_wavenumber(const Problem& problem);

/// The argument of kspace_corrections.
[[nodiscard]] int angle_halvings(const Problem& problem);

/// The PML's factor for each point, or with an offset of 1/2 for each staggered point.
[[nodiscard]] std::vector<float> pml_profile(const Problem& problem, int axis, double offset);

/// A power law with y = 2 has no dispersion and a flat filter, so it is Stokes absorption, or
/// without its loss nothing at all.
[[nodiscard]] Absorption effective_absorption(const Medium& medium);

/// tan(pi y / 2), or 0 if the dispersion is left out.
[[nodiscard]] float dispersion(const Medium& medium);

}  // namespace sonotile::core::acoustic

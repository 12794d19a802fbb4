#pragma once

#include <vector>

#include "fft/complex.hpp"
#include "model/problem.hpp"

// The constants of the scheme, worked out on the host in double precision.

namespace sonotile::physics {

/// i k exp(i k d shift) for each bin of a line. A shift of 1/2 goes to the staggered points.
[[nodiscard]] std::vector<Bin> derivative(Index points, double spacing, double shift);

/// exp(-i k d / 2), which moves a field back half a cell, and 0 at the Nyquist bin.
[[nodiscard]] std::vector<Bin> half_cell_shift(Index points);

/// theta / |k|
[[nodiscard]] double angle_per_wavenumber(const Problem& problem);

/// One axis's share of theta^2 for each bin.
[[nodiscard]] std::vector<double> squared_angles(const Problem& problem, Index points,
                                                 double spacing);

/// The argument of kspace_corrections.
[[nodiscard]] int angle_halvings(const Problem& problem);

/// The PML's factor for each point, or with an offset of 1/2 for each staggered point.
[[nodiscard]] std::vector<float> pml_profile(const Problem& problem, int axis, double offset);

/// A power law with y = 2 has no dispersion and a flat filter, so it is Stokes absorption.
[[nodiscard]] Absorption effective_absorption(const Medium& medium);

/// tan(pi y / 2)
[[nodiscard]] float dispersion(const Medium& medium);

}  // namespace sonotile::physics

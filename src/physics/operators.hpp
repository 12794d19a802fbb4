#pragma once

#include <vector>

#include "fft/complex.hpp"
#include "model/problem.hpp"

// The constants of the scheme, worked out on the host in double precision.

namespace sonotile::core::physics {

/// The bins of the transform along a line.
struct Spectrum {
  Index points = 1;
  double spacing = 1;
  /// Whether each wavenumber is higher by half a bin. See radial.hpp.
  bool twisted = false;
};

/// What each point is multiplied by before a twisted transform.
[[nodiscard]] std::vector<Bin> twist(Index points);

/// i k exp(i k d shift) for each bin. A shift of 1/2 goes to the staggered points.
[[nodiscard]] std::vector<Bin> derivative(const Spectrum& line, double shift);

/// exp(-i k d / 2), which moves a field back half a cell, and 0 at the Nyquist bin.
[[nodiscard]] std::vector<Bin> half_cell_shift(const Spectrum& line);

/// theta / |k|
[[nodiscard]] double angle_per_wavenumber(const Problem& problem);

/// One axis's share of theta^2 for each bin.
[[nodiscard]] std::vector<double> squared_angles(const Problem& problem, const Spectrum& line);

/// The argument of kspace_corrections.
[[nodiscard]] int angle_halvings(const Problem& problem);

/// The PML's factor for each point, or with an offset of 1/2 for each staggered point.
[[nodiscard]] std::vector<float> pml_profile(const Problem& problem, int axis, double offset);

/// A power law with y = 2 has no dispersion and a flat filter, so it is Stokes absorption, or
/// without its loss nothing at all.
[[nodiscard]] Absorption effective_absorption(const Medium& medium);

/// tan(pi y / 2), or 0 if the dispersion is left out.
[[nodiscard]] float dispersion(const Medium& medium);

}  // namespace sonotile::core::physics

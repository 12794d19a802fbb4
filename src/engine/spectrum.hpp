#pragma once

#include <vector>

#include "base/fft/complex.hpp"
#include "base/index.hpp"

// Spectral multipliers along one line, worked out on the host in double precision.

namespace sonotile::core {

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

/// (scale k)^2 for each bin.
[[nodiscard]] std::vector<double> squared_wavenumbers(const Spectrum& line, double scale);

}  // namespace sonotile::core

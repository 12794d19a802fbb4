#pragma once

#include <cstdint>
#include <span>

#include "base/extremes.hpp"
#include "base/grid.hpp"
#include "engine/spectrum.hpp"

// How derivatives are taken. Transforms apply them all, so they differ only in their tables.

namespace sonotile::core::heat {

/// kWaveDiffusion's spectral derivatives lie on the points. They ring over the whole grid at any
/// edge. The others are differences of so many points, which lie on the faces between cells.
enum class Stencil : std::uint8_t { spectral, four_point, two_point };

/// Four points reach across a face that conducts nothing, so strong contrasts take two.
[[nodiscard]] Stencil differences_for(Extremes conductivity);

/// Whether a field has an edge beside a plateau, at which spectral derivatives would overshoot.
[[nodiscard]] bool has_sharp_edge(const Grid& grid, std::span<const float> values, bool periodic);

/// For each bin. A shift of 1/2 goes from the points to the faces, and one of -1/2 back.
[[nodiscard]] std::vector<Bin> derivative_of(Stencil stencil, const Spectrum& line, double shift);
/// For each bin, what the stencil has in place of (scale k)^2.
[[nodiscard]] std::vector<double> squares_of(Stencil stencil, const Spectrum& line, double scale);

}  // namespace sonotile::core::heat

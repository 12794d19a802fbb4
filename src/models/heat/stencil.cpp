#include "models/heat/stencil.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sonotile::core::heat {
namespace {

/// The share of each bin's true derivative that the stencil gives.
std::vector<double> responses(Stencil stencil, Index points) {
  std::vector<double> shares(points, 1);
  for (Index bin = 1; stencil != Stencil::spectral && bin < points; ++bin) {
    const double half_phase = std::numbers::pi * static_cast<double>(std::min(bin, points - bin)) /
                              static_cast<double>(points);
    const double sine = std::sin(half_phase);
    shares[bin] = sine * (stencil == Stencil::four_point ? 1 + sine * sine / 6 : 1) / half_phase;
  }
  return shares;
}

}  // namespace

Stencil differences_for(Extremes conductivity) {
  // Water conducts three times as well as fat.
  constexpr float mild_contrast = 5;
  return conductivity.highest > mild_contrast * conductivity.lowest ? Stencil::two_point
                                                                    : Stencil::four_point;
}

bool has_sharp_edge(const Grid& grid, std::span<const float> values, bool periodic) {
  const auto [lowest, highest] = std::ranges::minmax(values);
  const float least_edge = 0.02F * (highest - lowest);
  Index stride = 1;
  for (const Axis& axis : grid.axes) {
    const Index length = axis.points;
    for (Index point = 0; length > 1 && point < std::ssize(values); ++point) {
      const Index place = point / stride % length;
      const auto at = [&](Index offset) {
        const Index wanted = place + offset;
        const Index other =
            periodic ? (wanted + length) % length : std::clamp<Index>(wanted, 0, length - 1);
        return values[point + (other - place) * stride];
      };
      const auto change = [&](Index offset) { return std::abs(at(offset + 1) - at(offset)); };
      const float edge = change(0);
      if (edge > least_edge && edge > 10 * std::min(change(-2) + change(-1), change(1) + change(2)))
        return true;
    }
    stride *= length;
  }
  return false;
}

std::vector<Bin> derivative_of(Stencil stencil, const Spectrum& line, double shift) {
  if (stencil == Stencil::spectral) {
    std::vector<Bin> factors = derivative(line, 0);
    if (line.points % 2 == 0) factors[line.points / 2] = {};
    return factors;
  }
  std::vector<Bin> factors = derivative(line, shift);
  for (Index bin = 0; const double share : responses(stencil, line.points)) {
    auto& [real, imaginary] = factors[bin++];
    real *= static_cast<float>(share);
    imaginary *= static_cast<float>(share);
  }
  return factors;
}

std::vector<double> squares_of(Stencil stencil, const Spectrum& line, double scale) {
  std::vector<double> squares = squared_wavenumbers(line, scale);
  for (Index bin = 0; const double share : responses(stencil, line.points))
    squares[bin++] *= share * share;
  return squares;
}

}  // namespace sonotile::core::heat

#pragma once

#include <cstdint>
#include <vector>

#include "base/grid.hpp"

// An axisymmetric field is a sine or cosine series along the radius, with the wavenumbers
// (m + 1/2) pi / (M dy). Continued to 2M points, it changes sign from one period to the next. So
// after a twist by half a bin, an ordinary Fourier transform gives the series.

namespace sonotile::core {

/// How a line goes on beyond its ends. Along a radius it is even or odd about the axis, which
/// staggered points miss by half a cell.
enum class Continuation : std::uint8_t { periodic, even, staggered_odd, staggered_even };
inline constexpr int continuation_count = 4;

/// Where one position of a continued line takes its value from.
struct Image {
  Index point = 0;
  float sign = 1;
};

/// The 2M positions of a line of M `points`. The first M are the line itself.
[[nodiscard]] std::vector<Image> continued_line(Continuation continuation, Index points);

/// 1 / r at each staggered point of the radius.
[[nodiscard]] std::vector<float> inverse_radii(const Axis& radius);

}  // namespace sonotile::core

#pragma once

#include "base/embedding.hpp"
#include "engine/work.hpp"
#include "models/steady/kernels/equations.hpp"

namespace sonotile::core::steady {

/// From the parts of a phasor on the whole grid, makes the results on the caller's grid, which
/// lacks the PML. The maps are the caller's.
struct Derive : ItemWork {
  using Job = Derive;

  Embedding inner;
  Index row_length = 1;
  Index rows_per_plane = 1;
  Tuning tuning;
  const float* real = nullptr;
  const float* imaginary = nullptr;
  /// The speed, the density and `alpha_coeff`. One without values is uniform.
  Map maps[3];
  Bin* phasor = nullptr;
  float* heat = nullptr;
  float* intensity = nullptr;

  [[nodiscard]] constexpr Index items() const { return inner.size[1] * inner.size[2]; }

  SONOTILE_INLINE void run(Index row, int lane, int lanes) const {
    const Index y = row % inner.size[1] + inner.before[1];
    const Index z = row / inner.size[1] + inner.before[2];
    const Index start = (y + rows_per_plane * z) * row_length + inner.before[0];
    for (Index x = lane; x < inner.size[0]; x += lanes) {
      const Index point = row * inner.size[0] + x;
      const auto map = [&](int which) -> double {
        return maps[which].values ? maps[which].values[point] : maps[which].uniform;
      };
      const Bin value{real[start + x], imaginary[start + x]};
      const double amplitude2 = double{value.re} * value.re + double{value.im} * value.im;
      phasor[point] = value;
      heat[point] = narrowed(tuning.heat(map(0), map(1), map(2), amplitude2));
      intensity[point] = narrowed(amplitude2 / (2 * map(0) * map(1)));
    }
  }

 private:
  /// A GPU has no subnormal numbers here, so the host gives none either.
  static SONOTILE_INLINE float narrowed(double value) {
    return value < 0x1p-126 && value > -0x1p-126 ? 0 : static_cast<float>(value);
  }
};

}  // namespace sonotile::core::steady

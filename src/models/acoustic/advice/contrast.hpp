#pragma once

#include "base/extremes.hpp"
#include "models/common/streams.hpp"

namespace sonotile::core::acoustic {

/// Where a stiff material lies beside a light one, the spectral derivative couples them, and the
/// grid has modes that oscillate faster than either material's. These are the sound speeds of a
/// uniform medium whose fastest mode is as fast. Both are 0 if the density is uniform.
struct ContrastSpeeds {
  /// Errs towards a higher speed, while the k-space correction is small.
  double estimate = 0;
  /// Holds for any time step: the stiffest material with the lowest density.
  double bound = 0;
};

/// Speeds that are at least those of any medium with these extremes, whose staggered densities are
/// the means of their neighbours.
[[nodiscard]] ContrastSpeeds speeds_of_worst_contrasts(double highest_speed, Extremes density);

/// Reads the speed and the densities once, and holds about 35 planes.
[[nodiscard]] ContrastSpeeds speeds_of_contrasts(const Problem& problem, ProblemData& data);

}  // namespace sonotile::core::acoustic

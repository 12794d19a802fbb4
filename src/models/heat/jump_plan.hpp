#pragma once

#include <map>
#include <span>
#include <vector>

#include "models/heat/protocol.hpp"

// A repeat of a pulse takes the temperature T to M T + c, for some linear M. So n repeats add
// 1 + M + ... + M^(n-1) times the change that the first makes. A Chebyshev series in M gives that
// with about the root of n repeats. These are the pure functions that plan such jumps.

namespace sonotile::core::heat {

/// Repeats that run fewer times are never worth a jump.
inline constexpr Index fewest_jumped_repeats = 48;

/// The jumps over one repeated part of a protocol.
struct Train {
  /// The repeats that are stepped, from 0, with jumps between them. All before the first are
  /// stepped too, and the last is the part's last.
  std::vector<Index> nodes;
  /// The eigenvalues of M lie between this and 1.
  double lowest = 0;
  /// Of one repeat.
  double seconds = 0;
};

/// How a segment's steps are made.
struct Pace {
  Index substeps = 1;
  /// Scheme::largest_loss of a substep.
  double loss = 0;
};

/// The parts that jumps make cheaper, by number. Parts within those are stepped.
[[nodiscard]] std::map<Index, Train> plan_jumps(const Protocol& protocol,
                                                std::span<const Pace> paces);

/// The coefficients of the Chebyshev series for `length` repeats.
[[nodiscard]] std::vector<double> jump_series(Index length, double lowest);

}  // namespace sonotile::core::heat

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/common/recording.hpp"

// Whether a wave has settled. Some points act as witnesses: at each, the harmonics are fitted early
// and late in the window of the steady-state results, and the two fits must agree.

namespace sonotile::core::acoustic {

struct Witness {
  Index position = 0;
  bool is_sensor = false;

  auto operator<=>(const Witness&) const = default;
};

/// A witness has these sums for each harmonic: the real and imaginary parts of the early fit, and
/// then those of the late one.
inline constexpr int witness_sums_per_harmonic = 4;

/// Some of the sensors, and points all over the grid but its PML, in order of position. None if
/// the recording needs no settled wave. Checkpoints hold their sums, so the choice cannot change.
[[nodiscard]] std::vector<Witness> choose_witnesses(const Problem& problem,
                                                    const Recording& recording);

/// The most that the positions and the sums of all witnesses take.
[[nodiscard]] Index witness_bytes(const Recording& recording);

struct SettlingWindows {
  Range early;
  Range late;
};

/// The halves of the results' window, or the last two periods if that is shorter. Empty if the run
/// itself is shorter, or if the recording needs no settled wave.
[[nodiscard]] std::optional<SettlingWindows> settling_windows(const Problem& problem,
                                                              const Recording& recording);

/// What shows that the wave has not settled, if anything does. `sums` are those of all witnesses.
[[nodiscard]] std::optional<std::string> sign_of_unsettled_wave(const Problem& problem,
                                                                const Recording& recording,
                                                                std::span<const double> sums);

}  // namespace sonotile::core::acoustic

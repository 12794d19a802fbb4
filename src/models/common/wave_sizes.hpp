#pragma once

#include "engine/backend.hpp"
#include "models/common/recording.hpp"

// What the sources and sensors of any wave take: pure functions of the problem.

namespace sonotile::core {

/// How many steps are queued at a time, between which signals go in and samples come out.
[[nodiscard]] Index steps_per_batch(const Problem& problem, const Recording& recording,
                                    const Preferences& preferences);

/// The number of sensors, or 0 if no result is taken at them.
[[nodiscard]] Index sampled_sensors(const Problem& problem, const Recording& recording);

/// The buffers of all slabs for two batches of signals and samples.
[[nodiscard]] double streaming_bytes(const Problem& problem, const Recording& recording,
                                     const Preferences& preferences);

/// One of so many slabs' share of those buffers, of the elements' weights and of the sensors'
/// places.
[[nodiscard]] double transducer_bytes(const Problem& problem, const Recording& recording,
                                      const Preferences& preferences, int slabs);

}  // namespace sonotile::core

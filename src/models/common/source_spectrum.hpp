#pragma once

#include <optional>
#include <vector>

#include "models/common/streams.hpp"

// Which frequencies a problem's sources hold. They are in Hz.

namespace sonotile::core {

/// Where the loudest stretch of one of a source's signals is strongest. 0 for silence, and for a
/// pulse that is strongest at 0 Hz.
[[nodiscard]] double dominant_frequency(const Problem& problem, const Source& source,
                                        ProblemData& data);

/// One for each source and for an initial pressure: the dominant frequency, or else the root mean
/// square one. An initial pressure's is that of its wavenumbers in a medium of this `speed`.
[[nodiscard]] std::vector<double> typical_frequencies(const Problem& problem, ProblemData& data,
                                                      double speed);

/// The exact frequency, if the sources end by playing one pure tone. Without `all_points`, one
/// point stands for each source.
[[nodiscard]] std::optional<double> single_tone(const Problem& problem, ProblemData& data,
                                                bool all_points);

/// Whether the sources can make a wave with the recording's frequency or one of its harmonics. A
/// single tone costs one short read. The answer false costs a read of all signals.
[[nodiscard]] bool sources_can_drive(const Problem& problem, const Recording& recording,
                                     ProblemData& data);

}  // namespace sonotile::core

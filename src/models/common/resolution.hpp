#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/common/streams.hpp"

namespace sonotile::core {

/// The highest frequency, in Hz, that has two points to a wavelength along every axis.
[[nodiscard]] double highest_frequency(const Grid& grid, double speed);

/// The share of a signal's energy above `cutoff`, in cycles a step. 0 for silence.
[[nodiscard]] double energy_share_above(std::span<const float> signal, double cutoff);

/// energy_share_above for the start of one point's signal. 0 if that is too little to judge by.
[[nodiscard]] double sampled_share_above(const Source& source, ProblemData& data, double cutoff);

/// Adds a warning for each source that the grid cannot carry where the speed called `name` is
/// least.
void warn_of_unresolved_signals(const Problem& problem, ProblemData& data, std::string_view name,
                                double speed, std::vector<std::string>& warnings);

}  // namespace sonotile::core

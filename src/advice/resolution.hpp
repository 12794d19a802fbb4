#pragma once

#include <span>
#include <vector>

#include "model/streams.hpp"

namespace sonotile {

/// The highest frequency, in Hz, that has two points to a wavelength along every axis.
[[nodiscard]] double highest_frequency(const Grid& grid, double speed);

/// The share of a signal's energy above `cutoff`, in cycles a step. 0 for silence.
[[nodiscard]] double energy_share_above(std::span<const float> signal, double cutoff);

/// At one of the source's points, and short enough to be cheap whatever the signal's size.
[[nodiscard]] std::vector<float> start_of_signal(const Source& source, ProblemData& data,
                                                 Index longest);

/// energy_share_above for that. 0 if it is too little to judge by.
[[nodiscard]] double sampled_share_above(const Source& source, ProblemData& data, double cutoff);

}  // namespace sonotile

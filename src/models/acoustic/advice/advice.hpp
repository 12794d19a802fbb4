#pragma once

#include <string>
#include <vector>

#include "base/extremes.hpp"
#include "models/common/streams.hpp"

// What will probably go wrong with a valid problem, in words for the user.

namespace sonotile::core::acoustic {

/// Throws an Error if the run would give results that are not what they seem: a loss that is not
/// the stated one, unless the user has chosen the model, or the amplitude of a missing frequency.
void refuse_misleading_run(const Problem& problem, const Recording& recording,
                           const MediumExtremes& medium, ProblemData& data);

/// Throws Unsettled for a wave that shows this `sign` of not having settled. If the user has chosen
/// the window, it gives a warning instead.
[[nodiscard]] std::string judge_unsettled_wave(const Recording& recording, const std::string& sign);

[[nodiscard]] std::vector<std::string> warnings_about(const Problem& problem,
                                                      const MediumExtremes& medium,
                                                      ProblemData& data);

/// The likeliest reason, with its remedy, if the run diverges.
[[nodiscard]] std::string divergence_cause(const Problem& problem, const MediumExtremes& medium);

}  // namespace sonotile::core::acoustic

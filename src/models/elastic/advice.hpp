#pragma once

#include <ferry/communicator.hpp>
#include <string>
#include <vector>

#include "models/common/streams.hpp"

// What will probably go wrong with an elastic problem, in words for the user.

namespace sonotile::core::elastic {

/// Collective. Reads the maps of a file, and throws an Error where no wave could travel. A file
/// has no density at the points, so the speeds take it from its means along x.
[[nodiscard]] MediumExtremes survey(const Problem& problem, ProblemData& data,
                                    const ferry::Communicator& ranks);

/// Throws an Error if the recording has a result that only a fluid gives.
void refuse_steady_results(const Problem& problem, const Recording& recording);

[[nodiscard]] std::vector<std::string> warnings_about(const Problem& problem,
                                                      const MediumExtremes& medium,
                                                      ProblemData& data);

/// The likeliest reason, with its remedy, if the run diverges.
[[nodiscard]] std::string divergence_cause(const Problem& problem, const MediumExtremes& medium);

}  // namespace sonotile::core::elastic

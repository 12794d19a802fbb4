#pragma once

#include <string>
#include <vector>

#include "model/extremes.hpp"
#include "model/streams.hpp"

// What will probably go wrong with a valid problem, in words for the user.

namespace sonotile {

/// Over the whole grid.
struct MediumExtremes {
  Extremes speed;
  Extremes absorption;
};

[[nodiscard]] std::vector<std::string> warnings_about(const Problem& problem,
                                                      const MediumExtremes& medium,
                                                      ProblemData& data);

/// The likeliest reason, with its remedy, if the run diverges.
[[nodiscard]] std::string divergence_cause(const Problem& problem, const MediumExtremes& medium);

}  // namespace sonotile

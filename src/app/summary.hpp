#pragma once

#include <string>
#include <vector>

#include "engine/stepper.hpp"
#include "io/output_header.hpp"
#include "models/common/problem.hpp"

// A run in words, for the log and the output's attributes.

namespace sonotile::core {

[[nodiscard]] std::string describe_grid(const Problem& problem);
[[nodiscard]] std::string describe_physics(const Problem& problem);
[[nodiscard]] std::string describe_decomposition(const Decomposition& decomposition);

/// Which GPUs, split, transports and storage paths ran, and where the time went.
[[nodiscard]] std::vector<Attribute> describe_execution(const std::string& gpus,
                                                        const Decomposition& decomposition,
                                                        const Traffic& traffic,
                                                        const PhaseTimes& times);
/// The part of that which the log has not yet given, in one line.
[[nodiscard]] std::string summarise_execution(const std::vector<Attribute>& execution);

}  // namespace sonotile::core

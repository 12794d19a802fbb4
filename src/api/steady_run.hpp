#pragma once

#include <optional>
#include <string>

#include "hardware/gpu_choice.hpp"
#include "models/steady/solver.hpp"

// The judgements about a steady state that the public interface and the command line share.

namespace sonotile::core {

/// The memory of a slab. The result refers to `problem`.
[[nodiscard]] SlabFootprint steady_footprint(const Problem& problem, const steady::Scheme& scheme,
                                             const steady::Drive& drive,
                                             bool with_velocities = false);

/// Throws an Error if the loss at this frequency is not the stated one, unless the user has chosen
/// the model of absorption.
void review_steady_loss(const Problem& problem, const MediumExtremes& extremes, ProblemData& data,
                        double frequency);

/// For a field that was stopped before it had settled.
[[nodiscard]] std::optional<std::string> steady_warning(const steady::Outcome& outcome,
                                                        const steady::Goal& goal);

}  // namespace sonotile::core

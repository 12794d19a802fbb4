#pragma once

#include <vector>

#include "engine/stage.hpp"
#include "models/common/problem.hpp"
#include "models/common/recording.hpp"

// The time step, as lists of stages that know neither back end nor transport.

namespace sonotile::core::acoustic {

/// What runs once before the first step, with every signal at 1.
[[nodiscard]] std::vector<Stage> preparation_stages(const Problem& problem);

[[nodiscard]] std::vector<Stage> step_stages(const Problem& problem, const Recording& recording,
                                             Index step);

/// Has every kind of stage that the run takes, so that kernels and exchanges can be prepared.
[[nodiscard]] std::vector<Stage> example_stages(const Problem& problem, const Recording& recording);

/// The first step in which anything is kept for the steady-state results.
[[nodiscard]] Index first_step_of_steady_sums(const Problem& problem, const Recording& recording);

/// Traits::keeps_loss
[[nodiscard]] bool keeps_loss(const Problem& problem, const Recording& recording);

/// A step in which no source drives and nothing is recorded.
[[nodiscard]] std::vector<Stage> free_step_stages(const Problem& problem);

}  // namespace sonotile::core::acoustic

#pragma once

#include <variant>
#include <vector>

#include "model/problem.hpp"
#include "model/recording.hpp"
#include "stages/stage.hpp"

// The time step, as lists of stages that know neither back end nor transport.

namespace sonotile {

using Stage = std::variant<PlaneStage, PencilStage, SampleStage>;

/// What runs once before the first step, with every signal at 1.
[[nodiscard]] std::vector<Stage> preparation_stages(const Problem& problem);

[[nodiscard]] std::vector<Stage> step_stages(const Problem& problem, const Recording& recording,
                                             Index step);

}  // namespace sonotile

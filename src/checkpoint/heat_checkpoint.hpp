#pragma once

#include "checkpoint/checkpoint.hpp"
#include "io/heat_input.hpp"
#include "io/heat_output.hpp"
#include "models/heat/solver.hpp"

namespace sonotile::core {

/// It refers to the input.
[[nodiscard]] InputDigester digester_of(const HeatInput& input);

/// What the Checkpoint of a heat run holds. The series so far come from and go to `output`, which
/// only rank 0 has.
[[nodiscard]] SavedState heat_state(const heat::Solver& solver, Index sensors, HeatOutput* output);

}  // namespace sonotile::core

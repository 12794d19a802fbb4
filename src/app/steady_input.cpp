#include "app/steady_input.hpp"

#include "models/steady/fitted_drive.hpp"

namespace sonotile::core {

SteadyInput::SteadyInput(const Options& options, const Problem& problem, const Recording& recording,
                         ProblemData& data)
    : goal{options.tolerance.value_or(steady::Goal().tolerance), options.max_periods} {
  steady::require_linear_fluid(problem);
  drive = steady::fitted_drive(problem, data, options.frequency);
  scheme = steady::scheme_of(problem, data, drive);
  footprint = steady_footprint(
      problem, scheme, drive,
      recording.velocity.any_of({Measure::max_all, Measure::min_all, Measure::final}));
}

}  // namespace sonotile::core

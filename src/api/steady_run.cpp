#include "api/steady_run.hpp"

#include "base/error.hpp"
#include "models/acoustic/advice/dispersion.hpp"
#include "models/steady/layout.hpp"

namespace sonotile::core {

SlabFootprint steady_footprint(const Problem& problem, const steady::Scheme& scheme,
                               const steady::Drive& drive, bool with_velocities) {
  Index points = 0;
  for (const steady::Tone& tone : drive.tones) points += std::ssize(tone.points);
  return [=, &problem](const Decomposition& cut, const Preferences& preferences, bool by_messages) {
    return steady::footprint_of(problem, scheme, points, with_velocities, {cut.slabs}, preferences,
                                by_messages);
  };
}

void review_steady_loss(const Problem& problem, const MediumExtremes& extremes, ProblemData& data,
                        double frequency) {
  if (problem.medium.chose_alpha_mode) return;
  if (const auto error = acoustic::misstated_loss(problem, extremes, data, {frequency}))
    throw Error("{}", *error);
}

std::optional<std::string> steady_warning(const steady::Outcome& outcome,
                                          const steady::Goal& goal) {
  if (outcome.settled) return std::nullopt;
  const std::string sign =
      outcome.error > goal.largest_error()
          ? formatted("its error is about {:.2g} of its peak, and the tolerance is {:g}",
                      outcome.error, goal.largest_error())
          : "the wave has not had time to cross the grid";
  return formatted("the field has not settled in {} periods: {}; raise {}", outcome.periods, sign,
                   setting("max_periods"));
}

}  // namespace sonotile::core

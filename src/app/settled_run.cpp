#include "app/settled_run.hpp"

#include "base/text.hpp"
#include "cli/progress.hpp"
#include "engine/root_work.hpp"

namespace sonotile::core {

void SettledRun::execute() {
  take_destinations();
  open_input();
  settle_old_result(false);
  load();
  charge(&PhaseTimes::data_loading);
  const steady::Outcome outcome = settle();
  charge(&PhaseTimes::simulation);
  if (const auto warning = steady_warning(outcome, steady_->goal)) console_.warn(*warning);
  steady::write_results(*solver_, problem_, recording_, heat_factors_, output_.get());
  charge(&PhaseTimes::post_processing);
  report(outcome);
}

void SettledRun::load() {
  ranks_.together([&] { steady_.emplace(options_, problem_, recording_, *input_); });
  recording_.frequency = steady_->drive.frequency;
  recording_.harmonics = options_.harmonics;
  console_.log(formatted("Steady state at {:.7g} Hz, with {} steps to a period",
                         recording_.frequency, steady_->scheme.steps_per_period));
  open_hardware(steady_->footprint);
  solver_.emplace(problem_, *input_, steady_->scheme, hardware_->joint_team(), *pool_);
  tell_outlook(solver_->slabs().stepper().outlook());
  gather_extremes();
  on_root(ranks_, [&] { review_steady_loss(problem_, medium_, *input_, recording_.frequency); });
  admission_->admit_steps(solver_->slabs().plain());
  ranks_.together(
      [&] { heat_factors_ = steady::heat_factors(*solver_, problem_, recording_, *input_); });
  ranks_.together([&] { input_->finish_loading(); });
}

steady::Outcome SettledRun::settle() {
  // The number of periods is not known beforehand, so there is no bar.
  Index next_line = 25;
  const steady::Outcome outcome =
      solver_->solve(steady_->drive, *input_, steady_->goal, [&](const steady::Outcome& so_far) {
        const auto line = [&] {
          return formatted("Period {}, with an error of about {:.1e}", so_far.periods,
                           so_far.error);
        };
        if (console_.on_terminal()) {
          console_.show_status(line());
        } else if (so_far.periods >= next_line) {
          console_.log(line());
          next_line *= 2;
        }
        return true;
      });
  console_.show_status("");
  return outcome;
}

void SettledRun::report(const steady::Outcome& outcome) {
  const Traffic traffic = solver_->slabs().stepper().traffic();
  RunRecord record = wave_record(solver_->slabs().partition().decomposition, traffic);
  record.scalars = {{"steady_periods", outcome.periods},
                    {"steady_error", static_cast<float>(outcome.error)}};
  publish_wave(record);
  console_.log(
      formatted("Wrote {} after {}: {} periods at {:.4g} ms each, with an error of about {:.1e}",
                options_.output, describe_duration(times_.total), outcome.periods,
                1e3 * times_.simulation / static_cast<double>(outcome.periods), outcome.error));
}

}  // namespace sonotile::core

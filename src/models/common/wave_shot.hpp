#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/stepper.hpp"
#include "models/common/energy_budget.hpp"
#include "models/common/streams.hpp"

namespace sonotile::core {

/// One wave in a loaded medium: its state, sources, sensors and kernels, and the time loop. Every
/// call is collective over the team's ranks, and only rank 0 has a sink.
class WaveShot {
 public:
  /// Called with the number of steps that are complete. If it gives false, which it must on all
  /// ranks alike, no more steps are queued.
  using Observer = std::function<bool(Index steps)>;

  WaveShot() = default;
  WaveShot(const WaveShot&) = delete;
  WaveShot& operator=(const WaveShot&) = delete;
  virtual ~WaveShot() = default;

  /// Makes a prepared shot start again from rest, with other signals or another initial pressure.
  /// Of the problem, only the lengths of signals that last two steps or more may have changed.
  virtual void restart(ProblemData& data) = 0;

  /// Joins the slabs, compiles what the run needs, and does what precedes the first step.
  virtual void prepare() = 0;
  /// Writes the series as it goes. Gives the step that it stopped before, with the back ends idle.
  virtual Index advance(Range steps, ResultSink* sink, const Observer& observe) = 0;
  /// After the last step: what shows that the wave has not settled, if a result needs it to.
  [[nodiscard]] virtual std::optional<std::string> sign_of_unsettled_wave() const {
    return std::nullopt;
  }
  /// Writes the results that are not series, and makes a last check for a blow-up.
  virtual void conclude(ResultSink* sink) = 0;

  [[nodiscard]] virtual EnergyBudget& energy_budget() = 0;
  [[nodiscard]] virtual Slabs own_slabs() const = 0;
  /// What the maps of this rank's slabs take. Not collective.
  [[nodiscard]] virtual Index map_bytes() const = 0;
  [[nodiscard]] virtual Traffic traffic() const = 0;
  /// Once it is prepared. Not collective.
  [[nodiscard]] virtual const Outlook& outlook() const = 0;
};

}  // namespace sonotile::core

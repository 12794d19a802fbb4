#pragma once

#include "app/k_wave_run.hpp"
#include "app/steady_input.hpp"
#include "models/steady/results.hpp"

namespace sonotile::core {

/// Finds the wave that a file's sources settle to, with the steady-state solver.
class SettledRun final : public KWaveRun {
 public:
  using KWaveRun::KWaveRun;

  void execute() override;

 private:
  void load();
  [[nodiscard]] steady::Outcome settle();
  void report(const steady::Outcome& outcome);

  std::optional<SteadyInput> steady_;
  std::optional<steady::Solver> solver_;
  steady::HeatFactors heat_factors_;
};

}  // namespace sonotile::core

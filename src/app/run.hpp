#pragma once

#include <ferry/communicator.hpp>
#include <memory>
#include <optional>

#include "advice/advice.hpp"
#include "app/hardware.hpp"
#include "app/stop_signals.hpp"
#include "checkpoint/checkpoint.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "solver/simulation.hpp"
#include "support/stopwatch.hpp"

namespace sonotile {

/// Takes an input file to its output file, or to its next checkpoint, together with the other
/// ranks.
///
/// Its parts outlive a failure, because taking them down is collective, and ranks that have
/// failed can only abort.
class Run {
 public:
  Run(const Options& options, ferry::Communicator ranks, Console& console, StopSignals& signals);

  void execute();
  /// Removes the unfinished output.
  void abandon() { output_.reset(); }

 private:
  void load();
  void advise();
  void resume();
  void step();
  void save();
  void report();
  [[nodiscard]] bool wants_sidecar() const;
  /// Adds the time since the last call to one of this leg's phases.
  void charge(double PhaseTimes::* phase);

  const Options& options_;
  ferry::Communicator ranks_;
  Console& console_;
  StopSignals& signals_;
  Stopwatch stopwatch_;
  /// Of the earlier legs.
  Milestone start_;
  /// Of this leg.
  PhaseTimes times_;
  Index steps_done_ = 0;
  std::unique_ptr<InputFile> input_;
  Problem problem_;
  Recording recording_;
  std::unique_ptr<Hardware> hardware_;
  std::unique_ptr<ThreadPool> pool_;
  /// On rank 0 only.
  std::unique_ptr<OutputFile> output_;
  std::optional<Checkpoint> checkpoint_;
  MediumExtremes medium_;
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace sonotile

#pragma once

#include <ferry/communicator.hpp>
#include <memory>
#include <optional>

#include "api/wave_run.hpp"
#include "app/destinations.hpp"
#include "app/host_admission.hpp"
#include "app/stop_signals.hpp"
#include "base/stopwatch.hpp"
#include "checkpoint/wave_checkpoint.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "hardware/hardware.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"

namespace sonotile::core {

/// Takes an input file to its output file, or to its next checkpoint, together with the other
/// ranks.
///
/// Its parts outlive a failure, because taking them down is collective, and ranks that have
/// failed can only abort.
class Run {
 public:
  Run(const Options& options, ferry::Communicator ranks, Console& console, StopSignals& signals);

  void execute();
  /// After a failure, leaves no result at the output path, and frees the paths for other runs.
  void abandon() noexcept;

 private:
  void take_destinations();
  void open_input();
  /// Whether an earlier command has finished this very run. Its result is then kept.
  [[nodiscard]] bool keep_finished_result();
  void load();
  void advise();
  void resume();
  void step();
  void save();
  void report();
  void publish(const RunRecord& record);
  void create_output(const Recording& recording, int deflate_level);
  /// Collective. Reads all of the input the first time.
  const InputDigests& digests();
  /// Collective. Everything that decides what the output holds.
  std::string identity();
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
  /// On rank 0 only.
  std::optional<Destinations> destinations_;
  /// Whether an older result may still be at the output path.
  bool old_result_in_doubt_ = true;
  std::unique_ptr<InputFile> input_;
  std::optional<InputDigests> digests_;
  Problem problem_;
  Recording recording_;
  std::unique_ptr<Hardware> hardware_;
  std::unique_ptr<HostAdmission> admission_;
  std::unique_ptr<ThreadPool> pool_;
  /// On rank 0 only.
  std::unique_ptr<OutputFile> output_;
  std::optional<WaveCheckpoint> checkpoint_;
  MediumExtremes medium_;
  std::unique_ptr<acoustic::LoadedMedium> loaded_;
  std::unique_ptr<WaveRun> wave_;
};

}  // namespace sonotile::core

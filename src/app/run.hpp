#pragma once

#include <ferry/communicator.hpp>
#include <memory>
#include <optional>

#include "app/destinations.hpp"
#include "app/host_admission.hpp"
#include "app/stop_signals.hpp"
#include "base/stopwatch.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "engine/stepper.hpp"
#include "hardware/hardware.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"

namespace sonotile::core {

/// Takes an input file to its output file, together with the other ranks. This has what all solvers
/// share: the paths, the input, the hardware and the report.
///
/// Its parts outlive a failure, because taking them down is collective, and ranks that have
/// failed can only abort.
class Run {
 public:
  Run(const Options& options, ferry::Communicator ranks, Console& console, StopSignals& signals);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  virtual void execute() = 0;
  /// After a failure, leaves no result at the output path, and frees the paths for other runs.
  void abandon() noexcept;

 protected:
  void take_destinations();
  void open_input();
  /// Sets an older result aside, or else keeps it as this run's.
  void settle_old_result(bool keep);
  /// Also creates the output.
  void open_hardware(const SlabFootprint& footprint);
  /// Once the medium is loaded.
  void gather_extremes();
  /// With the attributes that every output has.
  [[nodiscard]] RunRecord record_of(const PhaseTimes& all_legs, const Decomposition& decomposition,
                                    const Traffic& traffic) const;
  /// Gives the output its name, and logs where the time went.
  void publish(const RunRecord& record, const Traffic& traffic);
  /// Adds the time since the last call to one of this leg's phases.
  void charge(double PhaseTimes::* phase);

  const Options& options_;
  ferry::Communicator ranks_;
  Console& console_;
  StopSignals& signals_;
  /// Of this leg.
  PhaseTimes times_;
  /// On rank 0 only.
  std::optional<Destinations> destinations_;
  std::unique_ptr<InputFile> input_;
  Problem problem_;
  Recording recording_;
  std::unique_ptr<Hardware> hardware_;
  std::unique_ptr<HostAdmission> admission_;
  std::unique_ptr<ThreadPool> pool_;
  /// On rank 0 only.
  std::unique_ptr<OutputFile> output_;
  MediumExtremes medium_;

 private:
  void create_output(const Recording& recording, int deflate_level);
  [[nodiscard]] bool wants_sidecar() const;

  Stopwatch stopwatch_;
  /// Whether an older result may still be at the output path.
  bool old_result_in_doubt_ = true;
};

}  // namespace sonotile::core

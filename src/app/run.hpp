#pragma once

#include <ferry/communicator.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "app/destinations.hpp"
#include "app/stop_signals.hpp"
#include "base/stopwatch.hpp"
#include "checkpoint/checkpoint.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "engine/stepper.hpp"
#include "hardware/hardware.hpp"

namespace sonotile::core {

/// Takes an input file to its output file, together with the other ranks. This has what all models
/// share: the paths, the hardware, the legs and the report.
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
  /// Makes some steps, and gives the one that it stopped before. It tells the observer of the steps
  /// that are done, and stops soon after that gives false.
  using Advance = std::function<Index(Range steps, const std::function<bool(Index)>& observe)>;

  // These three are asked once the input is open.
  [[nodiscard]] virtual const Grid& output_grid() const = 0;
  /// The names of the whole-grid results.
  [[nodiscard]] virtual std::vector<std::string> output_fields() const = 0;
  virtual void drop_output() noexcept = 0;

  void take_destinations();
  /// Throws an Error unless all ranks give the same text.
  void require_agreement(const std::string& terms) const;
  /// Whether an earlier command has finished this very run. `identity` is collective, and spells
  /// everything that decides what the output holds.
  [[nodiscard]] bool is_finished(const std::function<std::string()>& identity) const;
  /// Sets an older result aside, or else keeps it as this run's.
  void settle_old_result(bool keep);
  /// Once `hardware_` is chosen: tells of it, and starts the threads.
  void take_hardware();
  /// Before the first step: tells what the split should give, and names each slow path.
  void tell_outlook(const Outlook& outlook) const;
  /// Goes on from what a checkpoint file holds, if it holds anything.
  [[nodiscard]] bool resumes_from(const Milestone& found);
  /// Steps to the end of the run's `steps`, or of this leg. `save` writes a checkpoint.
  void step_through_leg(Index steps, const Advance& advance,
                        const std::function<void(const Milestone&)>& save);

  /// With the attributes that every output has, and the times of all legs.
  [[nodiscard]] RunRecord record_of(const Decomposition& decomposition, const Traffic& traffic,
                                    const std::string& physics, const std::string& recording) const;
  /// Has `commit` give the output its name on rank 0, and logs where the time went.
  void publish(const RunRecord& record, const std::function<void()>& commit);
  /// The last lines of a leg.
  void log_leg(Index steps) const;
  /// Adds the time since the last call to one of this leg's phases.
  void charge(double PhaseTimes::* phase);

  const Options& options_;
  ferry::Communicator ranks_;
  Console& console_;
  StopSignals& signals_;
  /// Of this leg.
  PhaseTimes times_;
  /// Of the earlier legs.
  Milestone start_;
  Index steps_done_ = 0;
  /// On rank 0 only.
  std::optional<Destinations> destinations_;
  std::unique_ptr<Hardware> hardware_;
  std::unique_ptr<ThreadPool> pool_;

 private:
  [[nodiscard]] PhaseTimes all_legs() const;
  void write_sidecar() const;

  Stopwatch stopwatch_;
  /// Whether an older result may still be at the output path.
  bool old_result_in_doubt_ = true;
};

}  // namespace sonotile::core

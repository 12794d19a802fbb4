#pragma once

#include "api/wave_run.hpp"
#include "app/run.hpp"
#include "checkpoint/wave_checkpoint.hpp"

namespace sonotile::core {

/// Steps a wave in time, to the end or to its next checkpoint.
class SteppedRun final : public Run {
 public:
  using Run::Run;

  void execute() override;

 private:
  /// Whether an earlier command has finished this very run.
  [[nodiscard]] bool is_finished();
  void load();
  void advise();
  void resume();
  void step();
  void save();
  void report();
  /// Collective. Reads all of the input the first time.
  const InputDigests& digests();
  /// Collective. Everything that decides what the output holds.
  std::string identity();

  /// Of the earlier legs.
  Milestone start_;
  Index steps_done_ = 0;
  std::optional<InputDigests> digests_;
  std::optional<WaveCheckpoint> checkpoint_;
  std::unique_ptr<acoustic::LoadedMedium> loaded_;
  std::unique_ptr<WaveRun> wave_;
};

}  // namespace sonotile::core

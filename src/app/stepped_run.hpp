#pragma once

#include "api/wave_run.hpp"
#include "app/k_wave_run.hpp"
#include "checkpoint/wave_checkpoint.hpp"

namespace sonotile::core {

/// Steps a wave in time, to the end or to its next checkpoint.
class SteppedRun final : public KWaveRun {
 public:
  using KWaveRun::KWaveRun;

  void execute() override;

 private:
  void load();
  void advise();
  void resume();
  void step();
  void report();
  /// Collective. Reads all of the input the first time.
  const InputDigests& digests();
  /// Collective. Everything that decides what the output holds.
  std::string identity();

  std::optional<InputDigests> digests_;
  std::optional<WaveCheckpoint> checkpoint_;
  std::unique_ptr<WaveMedium> loaded_;
  std::unique_ptr<WaveRun> wave_;
};

}  // namespace sonotile::core

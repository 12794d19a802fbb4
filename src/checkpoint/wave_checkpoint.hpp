#pragma once

#include "checkpoint/checkpoint.hpp"
#include "io/output_file.hpp"
#include "models/acoustic/saved_pressure.hpp"
#include "models/common/wave_shot.hpp"

namespace sonotile::core {

/// The Checkpoint of a wave. The series so far come from and go to `output`, which only rank 0 has.
class WaveCheckpoint {
 public:
  /// `method` spells the options, beyond those of the recording, that change the result, each after
  /// a space. If the file has sums that commit 5d8bce8 began, `recording` is changed to continue
  /// them.
  WaveCheckpoint(std::string path, const Problem& problem, Recording& recording,
                 const std::string& method, const InputDigests& digests,
                 std::optional<Permissions> permissions, ferry::Communicator ranks);

  [[nodiscard]] const Milestone& found() const { return file_.found(); }
  void restore(WaveShot& shot, OutputFile* output) const;
  void save(const Milestone& reached, WaveShot& shot, OutputFile* output) const;
  void remove() const { file_.remove(); }

 private:
  [[nodiscard]] SavedState state(OutputFile* output, acoustic::PressureForm form,
                                 bool with_steady_sums = true) const;

  const Problem& problem_;
  const Recording& recording_;
  Checkpoint file_;
  /// Whether the file's steady-state arrays are as commit 5d8bce8 defined them.
  bool has_older_sums_ = false;
};

}  // namespace sonotile::core

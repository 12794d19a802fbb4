#pragma once

#include "cli/options.hpp"
#include "hardware/gpu_choice.hpp"
#include "io/input_file.hpp"

// The host memory that one process of a run takes: a pure function, which `check` and the run's
// own admission share.

namespace sonotile::core {

/// One process's part in a run.
struct ProcessRole {
  Decomposition decomposition;
  int own_slabs = 1;
  Preferences preferences;
  /// 0 if the slabs are on GPUs.
  int cpu_threads = 0;
  bool writes_output = true;
  /// Known once the slabs are set up.
  std::optional<Index> own_sensors{};
};

/// In bytes, besides the program itself and the libraries of CUDA and MPI.
struct HostNeed {
  /// The lists of source and sensor points, which are in memory once the input is open.
  Index lists = 0;
  /// What is allocated after those and before the first step.
  Footprint before_steps;
  /// The buffers of the steps, of checkpoints and of writing the results.
  Index after_start = 0;

  /// What a run that has opened its input still needs.
  [[nodiscard]] Footprint remaining() const { return before_steps.plus(after_start); }
  [[nodiscard]] Footprint total() const { return remaining().plus(lists); }
};

[[nodiscard]] HostNeed host_need_of(const Options& options, const Problem& problem,
                                    const Recording& recording, const InputBuffers& input,
                                    const ProcessRole& role, const SlabFootprint& slab);

}  // namespace sonotile::core

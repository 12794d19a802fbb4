#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hardware/gpu_choice.hpp"
#include "models/acoustic/loaded_medium.hpp"
#include "models/common/wave_shot.hpp"
#include "models/elastic/medium.hpp"

namespace sonotile::core {

/// A problem's medium on a team's devices, as its model holds it. It is read-only.
class WaveMedium {
 public:
  /// Collective. If `first_shot` is given, its kernels may compile during the load.
  WaveMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool,
             const Recording* first_shot = nullptr);

  [[nodiscard]] const Partition& partition() const;
  /// Of this rank's first slab.
  [[nodiscard]] const Backend& backend() const;
  /// Collective. See acoustic::Shot.
  [[nodiscard]] std::unique_ptr<WaveShot> shot(ferry::Communicator ranks, const Problem& problem,
                                               const Recording& recording, ProblemData& data,
                                               ThreadPool& pool, bool interruptible) const;

 private:
  /// One of these is null.
  std::unique_ptr<acoustic::LoadedMedium> fluid_;
  std::unique_ptr<elastic::LoadedMedium> solid_;
};

/// A wave's run, with the judgements that keep its results right. The public interface runs it on
/// arrays, and the command line on files. Every call is collective, and only rank 0 has a sink.
class WaveRun {
 public:
  /// The result refers to `problem` and `recording`.
  [[nodiscard]] static SlabFootprint footprint(const Problem& problem, const Recording& recording);

  /// Not collective. Gives the warnings about a run, and throws an Error if its results would
  /// mislead. A run that has `begun` was judged then, perhaps by an earlier release.
  [[nodiscard]] static std::vector<std::string> review(const Problem& problem,
                                                       const Recording& recording,
                                                       const MediumExtremes& extremes,
                                                       ProblemData& data, bool begun = false);

  /// All arguments but `ranks` outlive it. See acoustic::Shot.
  WaveRun(const WaveMedium& medium, const MediumExtremes& extremes, ferry::Communicator ranks,
          const Problem& problem, const Recording& recording, ProblemData& data, ThreadPool& pool,
          bool interruptible = false)
      : problem_(problem),
        recording_(recording),
        extremes_(extremes),
        shot_(medium.shot(std::move(ranks), problem, recording, data, pool, interruptible)) {}

  [[nodiscard]] WaveShot& shot() { return *shot_; }

  /// Gives the step that it stopped before. A Divergence names its likely cause.
  Index advance(Range steps, ResultSink* sink, const WaveShot::Observer& observe);
  /// Writes the results that are not series, and gives a warning if one is due.
  [[nodiscard]] std::optional<std::string> conclude(ResultSink* sink);

 private:
  [[nodiscard]] Divergence explained(const Divergence& divergence) const;

  const Problem& problem_;
  const Recording& recording_;
  const MediumExtremes& extremes_;
  std::unique_ptr<WaveShot> shot_;
};

}  // namespace sonotile::core

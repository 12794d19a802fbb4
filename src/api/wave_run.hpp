#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hardware/gpu_choice.hpp"
#include "models/acoustic/shot.hpp"

namespace sonotile::core {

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
  WaveRun(const acoustic::LoadedMedium& medium, const MediumExtremes& extremes,
          ferry::Communicator ranks, const Problem& problem, const Recording& recording,
          ProblemData& data, ThreadPool& pool, bool interruptible = false)
      : problem_(problem),
        recording_(recording),
        extremes_(extremes),
        shot_(medium, std::move(ranks), problem, recording, data, pool, interruptible) {}

  [[nodiscard]] acoustic::Shot& shot() { return shot_; }

  /// Gives the step that it stopped before. A Divergence names its likely cause.
  Index advance(Range steps, ResultSink* sink, const acoustic::Shot::Observer& observe);
  /// Writes the results that are not series, and gives a warning if one is due.
  [[nodiscard]] std::optional<std::string> conclude(ResultSink* sink);

 private:
  [[nodiscard]] Divergence explained(const Divergence& divergence) const;

  const Problem& problem_;
  const Recording& recording_;
  const MediumExtremes& extremes_;
  acoustic::Shot shot_;
};

}  // namespace sonotile::core

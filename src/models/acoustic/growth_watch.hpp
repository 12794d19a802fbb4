#pragma once

#include <array>
#include <deque>
#include <ferry/communicator.hpp>
#include <functional>
#include <vector>

#include "models/acoustic/slab.hpp"
#include "models/common/energy_budget.hpp"

namespace sonotile::core::acoustic {

/// Tells a run that is blowing up from a sound one, long before its values overflow. Calls that
/// judge are collective, and throw a Divergence on all ranks.
class GrowthWatch {
 public:
  GrowthWatch(const Problem& problem, std::deque<Slab>& slabs, ferry::Communicator ranks);

  /// A checkpoint carries it from one leg to the next.
  [[nodiscard]] EnergyBudget& budget() { return budget_; }

  /// Notes what the sources inject in a batch whose signals have been set.
  void count_injections(const Batch& batch);
  /// Whether the energy is to be measured at the end of the batch.
  [[nodiscard]] bool is_due(const Batch& batch) const;
  /// Queues a measurement. It must be judged before the next one is queued.
  void measure();
  /// Waits for the measurement, which was queued after so many steps.
  void judge(Index steps);

  /// Gives follow_loudest_point that of the last measurement.
  void judge_loudest_point(const std::function<void()>& step);

 private:
  using BySource = std::array<double, fluid_source_count>;

  /// What one slab's sources have injected since the last measurement.
  struct Injections {
    /// For each step, the sums of the squares of the injected values.
    std::deque<BySource> squares;
    /// What turns those into energy.
    BySource weights{};
  };

  struct LoudestPoint {
    double peak = 0;
    int slab = 0;
    Index point = 0;
  };

  /// Collective, and only rank 0 gets it. The size of all injections before step `end`.
  [[nodiscard]] double take_injections(Index end);

  const Problem& problem_;
  std::deque<Slab>& slabs_;
  ferry::Communicator ranks_;
  EnergyBudget budget_;
  std::vector<Injections> injections_;
  /// The step that follows the last one whose injections are counted.
  Index counted_end_ = 0;
  bool sources_weighed_ = false;
  /// Among this rank's slabs.
  LoudestPoint loudest_;
};

}  // namespace sonotile::core::acoustic

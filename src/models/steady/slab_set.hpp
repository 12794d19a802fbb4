#pragma once

#include <deque>

#include "engine/stepper.hpp"
#include "models/steady/slab.hpp"

namespace sonotile::core::steady {

/// One rank's slabs, joined with all others and ready to run kernels. Every call is collective.
class SlabSet {
 public:
  /// The slabs are exact, whatever the team's overlap. `problem` outlives it.
  SlabSet(const Problem& problem, const Scheme& scheme, Team team, ThreadPool& pool);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] const ferry::Communicator& ranks() const { return partition_.team.ranks; }
  [[nodiscard]] std::deque<Slab>& own() { return slabs_; }
  [[nodiscard]] const std::deque<Slab>& own() const { return slabs_; }
  [[nodiscard]] Slabs plain() const { return {slabs_.begin(), slabs_.end()}; }
  [[nodiscard]] const Stepper& stepper() const { return *stepper_; }

  template <typename Work>
  void run(const KernelFor<Work>& kernel, const Work::Job& job) const {
    for (const Slab& slab : slabs_) slab.run(kernel, job);
  }
  /// Applies a job along one axis to the term field, in place.
  void transform_term(int axis, AxisJob job) const;
  /// Of all ranks' slabs.
  [[nodiscard]] Reading read(const TakeReading& job) const;

  /// The stages of a step, in order. Forces at points are added to the term field after the first.
  [[nodiscard]] static Stage pencil_stage(Index step);
  [[nodiscard]] Stage plane_stage(Index step, Bin force_turn) const;
  [[nodiscard]] static std::array<Stage, 2> filter_stages(Index step);

 private:
  const Grid& grid_;
  Partition partition_;
  std::deque<Slab> slabs_;
  /// After the slabs, so that it waits for their kernels before they go.
  std::optional<Stepper> stepper_;
};

}  // namespace sonotile::core::steady

#pragma once

#include <deque>

#include "engine/sensor_gatherer.hpp"
#include "engine/stepper.hpp"
#include "models/heat/scheme.hpp"
#include "models/heat/slab.hpp"

namespace sonotile::core::heat {

/// One rank's slabs, joined with all others, and the operations on their arrays. Every call is
/// collective.
class SlabSet {
 public:
  /// Loads the medium. The slabs are exact, whatever the team's overlap. All references outlive it.
  SlabSet(const Problem& problem, const Fields& fields, const Domain& domain, const Method& method,
          Team team, ThreadPool& pool);
  /// Compiles the kernels.
  void prepare();

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Scheme& scheme() const { return *scheme_; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] const ferry::Communicator& ranks() const { return partition_.team.ranks; }
  [[nodiscard]] const std::deque<Slab>& own() const { return slabs_; }
  [[nodiscard]] Slabs plain() const { return {slabs_.begin(), slabs_.end()}; }
  [[nodiscard]] const Stepper& stepper() const { return *stepper_; }
  /// Those that are sampled.
  [[nodiscard]] Index sensors() const { return sensors_; }

  void run(const Stage& stage) const { stepper_->run({&stage, 1}); }
  void load(const std::string& map, Array to, MapLoader::Parity parity) const;
  void assign(Array to, const Sum& sum, Assign::Form form = Assign::Form::sum) const {
    run(PointStage{{kernels.assign, {{}, to, sum, form}}});
  }
  void copy(Array to, Array from) const { assign(to, {{{from}}}); }
  void fill(Array array, float value) const { assign(array, {.constant = value}); }
  void clear_scratch() const;

  /// Of the maps that have units to check, once all have been loaded.
  [[nodiscard]] MapExtremes map_extremes(const Problem& problem) const;

  /// Within the problem's grid.
  [[nodiscard]] Reading measure(const Sum& sum) const { return measure(sum, domain_.corner()); }
  [[nodiscard]] Reading measure(const Sum& sum, const Grid& corner) const;
  /// These give values only on rank 0. A batch's are a row for each step.
  [[nodiscard]] std::vector<float> at_sensors(Array array);
  [[nodiscard]] std::vector<float> samples(const Batch& batch);

 private:
  const Domain& domain_;
  Layout layout_;
  Partition partition_;
  Index sensors_ = 0;
  std::deque<Slab> slabs_;
  std::optional<Scheme> scheme_;
  std::optional<SensorGatherer> gatherer_;
  /// After the slabs, so that it waits for their kernels before they go.
  std::optional<Stepper> stepper_;
};

}  // namespace sonotile::core::heat

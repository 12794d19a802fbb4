#pragma once

#include "engine/saved_array.hpp"
#include "models/heat/jump_plan.hpp"
#include "models/heat/slab_set.hpp"

namespace sonotile::core::heat {

/// Steps the temperature through a protocol. Every call is collective. Steps are the protocol's,
/// however many substeps make each.
class Solver {
 public:
  /// Is called now and then with the steps that are done. If it gives false, which it must on all
  /// ranks alike, the run pauses as soon as it can. That is not before the end of a train of jumps.
  using Observer = std::function<bool(Index steps)>;
  /// Takes a row of the sensors' temperatures for each of the steps, in order, on rank 0.
  using SeriesSink = std::function<void(Range steps, std::span<const float> values)>;

  /// `slabs` are prepared. All references outlive it.
  Solver(const Problem& problem, const Method& method, SlabSet& slabs)
      : problem_(problem), method_(method), slabs_(slabs) {}

  /// Goes to the start of a run that has so many substeps in each segment.
  void start(std::vector<Index> substeps);
  /// Gives the step that it stopped before. Throws a Divergence if the temperature overflows.
  Index advance(Range steps, const SeriesSink& sink, const Observer& observe);

  /// What a checkpoint holds.
  [[nodiscard]] std::vector<SavedArray> saved_arrays() const;
  /// Once those arrays have been restored, after start().
  void resume() const;

  /// After the last step. Only rank 0 has a sink, which takes rows of the domain.
  void write(Output output, const std::optional<FieldSink>& sink) const;
  /// The volume whose dose makes a lesion, or in 2D its area.
  [[nodiscard]] double lesion_size() const;
  /// The highest temperature of the run. Without the peak, it is the least that the start, the end
  /// and the dose imply.
  [[nodiscard]] double hottest() const;

  /// What temperatures are held less.
  [[nodiscard]] float base() const { return base_; }
  /// The substeps that have been computed since the start.
  [[nodiscard]] Index work() const { return work_; }

 private:
  class TrainRun;
  /// A node gathers its own peak and dose. A free step has no forcing, and gathers nothing.
  enum class StepKind : std::uint8_t { plain, node, free };

  void load_start();
  void load_filtered_maps();
  [[nodiscard]] Forcing forcing(const std::string& map, const Segment& segment, double dt,
                                double weight);
  void queue_step(Index number, StepKind kind, const Batch& batch = {});
  /// The samples that `sink` gets are still less the base.
  Index step_through(Range steps, StepKind kind, const SeriesSink& sink, const Observer& observe);
  void carry(Array from, Array to) const;
  /// The part of the protocol whose first node begins with the step.
  [[nodiscard]] std::optional<Index> train_at(Index step) const;

  const Problem& problem_;
  const Method& method_;
  SlabSet& slabs_;
  std::vector<Index> substeps_;
  std::map<Index, Train> trains_;
  float base_ = 0;
  bool carries_ = false;
  /// For the maps that are filtered again and again: the substep that they are filtered for.
  std::map<std::string, double> filtered_for_;
  Index work_ = 0;
};

}  // namespace sonotile::core::heat

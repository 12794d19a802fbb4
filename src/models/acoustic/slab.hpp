#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "engine/slab.hpp"
#include "models/acoustic/medium.hpp"
#include "models/acoustic/sample_weights.hpp"

namespace sonotile::core::acoustic {

/// One wave's state, sources and sensors in some consecutive planes of the grid.
class Slab final : public core::Slab {
 public:
  Slab(const Problem& problem, const Recording& recording, Range planes, const SlabMedium& medium,
       Index steps_per_batch, std::unique_ptr<Backend> own_backend);

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  [[nodiscard]] const View& view() const override { return view_; }

  /// Puts the problem's initial pressure, if it has one, in the place of the density.
  void load_initial_pressure(ProblemData& data);

  /// The columns of a source's signal among which this slab's lie.
  [[nodiscard]] Range signal_span(const Source& source) const {
    return signal_spans_.at(ordinal(source.kind));
  }
  /// Takes rows of `columns`, which include those, for the steps from the batch's first on.
  void set_signal(const Batch& batch, SourceKind kind, Range columns,
                  std::span<const float> signal);
  void set_weights(const Batch& batch, const SampleWeights& weights);

  /// At least the sum of the squares of the values that a source gives this slab's points in a
  /// step.
  [[nodiscard]] double injected_squares(const Batch& batch, Index step, const Source& source) const;
  /// Queues a measurement of the state as the stages so far leave it.
  void measure_energy(const EnergyJob& job);
  /// Waits for that measurement.
  [[nodiscard]] std::span<const EnergyReading> energy();

  /// A value for each of this slab's sensors.
  [[nodiscard]] std::span<const float> samples(const Batch& batch, Index step, Result result) const;
  [[nodiscard]] std::vector<float> summary(Result result) const;
  /// The slab's rows of a whole-grid result, on the back end, until the next call or stage.
  [[nodiscard]] const float* field(Result result) const;

 private:
  void adopt(const SlabMedium& medium);
  void describe_axis(int axis);
  void place_source(const Source& source);
  void place_elements(const Source& source, const std::vector<Index>& numbers);
  void place_sensors();
  void place_witnesses();

  const Problem& problem_;
  const Recording& recording_;
  Traits traits_;
  View view_;
  /// By SourceKind: the columns of the file's signal that this slab uses, in its own order.
  std::array<std::vector<Index>, source_kind_count> signal_columns_;
  std::array<Range, source_kind_count> signal_spans_;
  std::array<Index, source_kind_count> source_point_counts_{};
  /// By SourceKind: LocalSpread::gains, for a source that has elements.
  std::array<std::vector<double>, source_kind_count> element_gains_;
  Index signals_per_step_ = 0;
  Index samples_per_step_ = 0;
  std::unique_ptr<Mirror> energy_readings_;
};

}  // namespace sonotile::core::acoustic

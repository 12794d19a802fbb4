#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "models/acoustic/medium.hpp"
#include "models/acoustic/sample_weights.hpp"
#include "models/common/wave_slab.hpp"

namespace sonotile::core::acoustic {

/// One wave's state, sources and sensors in a block of the grid.
class Slab final : public WaveSlab {
 public:
  Slab(const Problem& problem, const Recording& recording, const Block& block,
       const SlabMedium& medium, Index steps_per_batch, std::unique_ptr<Backend> own_backend);

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  [[nodiscard]] const View& view() const override { return view_; }

  /// Puts the problem's initial pressure, if it has one, in the place of the density.
  void load_initial_pressure(ProblemData& data);

  void set_weights(const Batch& batch, const SampleWeights& weights);

  /// At least the sum of the squares of the values that a source gives this slab's points in a
  /// step.
  [[nodiscard]] double injected_squares(const Batch& batch, Index step, const Source& source) const;
  /// Queues a measurement of the state as the stages so far leave it.
  void measure_energy(const EnergyJob& job);
  /// Waits for that measurement.
  [[nodiscard]] std::span<const EnergyReading> energy();

  /// The places of this slab's witnesses among all.
  [[nodiscard]] const std::vector<Index>& witness_numbers() const { return witness_numbers_; }

  [[nodiscard]] std::vector<float> summary(Result result) const override;
  [[nodiscard]] std::vector<float> linear_part(Result result) const override;
  [[nodiscard]] const float* field(Result result) const override;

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
  std::array<Index, fluid_source_count> source_point_counts_{};
  /// By SourceKind: LocalSpread::gains, for a source that has elements.
  std::array<std::vector<double>, fluid_source_count> element_gains_;
  std::vector<Index> witness_numbers_;
  std::unique_ptr<Mirror> energy_readings_;
};

}  // namespace sonotile::core::acoustic

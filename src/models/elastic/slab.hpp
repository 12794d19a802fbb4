#pragma once

#include <memory>

#include "models/common/wave_slab.hpp"
#include "models/elastic/medium.hpp"

namespace sonotile::core::elastic {

/// One elastic wave's state, sources and sensors in some consecutive planes of the grid.
class Slab final : public WaveSlab {
 public:
  Slab(const Problem& problem, const Recording& recording, Range planes, const SlabMedium& medium,
       Index steps_per_batch, std::unique_ptr<Backend> own_backend);

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  [[nodiscard]] const View& view() const override { return view_; }

  void load_initial_pressure(ProblemData& data) const;

  /// LocalPoints::sorted_places
  [[nodiscard]] const std::vector<Range>& source_places(SourceKind kind) const {
    return source_places_.at(ordinal(kind));
  }

  /// Queues a measurement of the state as the stages so far leave it.
  void measure_energy() const;
  /// Waits for that measurement.
  [[nodiscard]] EnergyReading energy() const;

  [[nodiscard]] std::vector<float> summary(Result result) const override;
  [[nodiscard]] const float* field(Result result) const override;

 private:
  void describe_axis(int axis);
  void place_source(const Source& source);
  void place_sensors();

  const Problem& problem_;
  const Recording& recording_;
  Traits traits_;
  View view_;
  std::array<std::vector<Range>, source_kind_count> source_places_;
  std::unique_ptr<Mirror> energy_readings_;
};

}  // namespace sonotile::core::elastic

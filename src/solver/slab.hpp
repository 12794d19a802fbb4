#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/streams.hpp"
#include "physics/steady_state.hpp"
#include "solver/medium.hpp"
#include "solver/shot_arrays.hpp"

namespace sonotile::core {

/// Consecutive steps that are queued together. Two slots take turns, so that the host deals
/// with one batch while the back end runs the next.
struct Batch {
  Range steps;
  int slot = 0;
};

/// One shot's state, sources and sensors in some consecutive planes of the grid, on one back end.
class Slab {
 public:
  Slab(const Problem& problem, const Recording& recording, Range planes, const SlabMedium& medium,
       Index steps_per_batch, std::unique_ptr<Backend> backend);

  /// Puts the problem's initial pressure, if it has one, in the place of the density.
  void load_initial_pressure(ProblemData& data);
  /// Brings the wave to rest, and forgets what has been recorded.
  void reset();

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] Range planes() const { return planes_; }
  [[nodiscard]] Range rows() const { return {view_.first_row, view_.first_row + view_.rows}; }
  /// The bins in a plane of a work field.
  [[nodiscard]] Index plane_columns() const { return view_.rows / planes_.size() * traits_.pitch; }
  /// From one plane of a work field to the next.
  [[nodiscard]] Index plane_stride() const { return plane_columns() + traits_.plane_gap; }
  /// How many rows of a work field follow one another without a gap.
  [[nodiscard]] Index evenly_spaced_rows() const {
    return traits_.plane_gap == 0 ? view_.rows : traits_.points[1];
  }
  [[nodiscard]] const SlabTraits& traits() const { return traits_; }
  [[nodiscard]] const SlabView& view() const { return view_; }

  /// The columns of a source's signal among which this slab's lie.
  [[nodiscard]] Range signal_span(const Source& source) const {
    return signal_spans_.at(ordinal(source.kind));
  }
  /// Takes rows of `columns`, which include those, for the steps from the batch's first on.
  void set_signal(const Batch& batch, SourceKind kind, Range columns,
                  std::span<const float> signal);
  void set_weights(const Batch& batch, const physics::SampleWeights& weights);
  void send_signals(const Batch& batch);
  [[nodiscard]] Frame frame(const Batch& batch, Index step) const;
  void fetch_samples(const Batch& batch);
  /// Waits for the batch, and gives the step at which the pressure stopped being finite, if any.
  [[nodiscard]] std::optional<Index> wait(const Batch& batch);

  /// At least the sum of the squares of the values that a source gives this slab's points in a
  /// step.
  [[nodiscard]] double injected_squares(const Batch& batch, Index step, const Source& source) const;
  /// Queues a measurement of the state as the stages so far leave it.
  void measure_energy(const EnergyStage& stage);
  /// Waits for that measurement.
  [[nodiscard]] std::span<const EnergyReading> energy();

  /// The number of each of this slab's sensors in the whole mask. Parts of an element share one.
  [[nodiscard]] const std::vector<Index>& sensor_numbers() const { return sensor_numbers_; }
  /// A value for each of this slab's sensors.
  [[nodiscard]] std::span<const float> samples(const Batch& batch, Index step, Result result) const;
  [[nodiscard]] std::vector<float> summary(Result result) const;
  /// The slab's rows of a whole-grid result, on the back end, until the next stage runs.
  [[nodiscard]] const float* field(Result result) const;

 private:
  struct Slot {
    std::unique_ptr<Mirror> signals;
    /// Frame::first_bad_step, then the samples.
    std::unique_ptr<Mirror> samples;
  };

  void adopt(const SlabMedium& medium);
  void allocate_state();
  void describe_axis(int axis);
  void place_source(const Source& source);
  void place_elements(const Source& source, const std::vector<Index>& numbers);
  void place_sensors();

  [[nodiscard]] Index samples_offset(const Batch& batch, Index step) const;

  const Problem& problem_;
  const Recording& recording_;
  Range planes_;
  std::unique_ptr<Backend> backend_;
  ShotArrays arrays_;
  SlabTraits traits_;
  SlabView view_;
  /// By SourceKind: the columns of the file's signal that this slab uses, in its own order.
  std::array<std::vector<Index>, source_kind_count> signal_columns_;
  std::array<Range, source_kind_count> signal_spans_;
  std::array<Index, source_kind_count> source_point_counts_{};
  /// By SourceKind: LocalSpread::gains, for a source that has elements.
  std::array<std::vector<double>, source_kind_count> element_gains_;
  std::vector<Index> sensor_numbers_;
  Index signals_per_step_ = 0;
  Index samples_per_step_ = 0;
  std::array<Slot, 2> slots_;
  std::unique_ptr<Mirror> energy_readings_;
};

}  // namespace sonotile::core

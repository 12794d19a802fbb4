#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/slab.hpp"
#include "models/common/elements.hpp"
#include "models/common/sensing.hpp"
#include "models/common/signal_reader.hpp"

namespace sonotile::core {

/// A slab of a wave that is stepped in time: signals go in, and results come out.
class WaveSlab : public Slab {
 public:
  /// The columns of a source's signal among which this slab's lie.
  [[nodiscard]] Range signal_span(const Source& source) const {
    return signals_.at(ordinal(source.kind)).span;
  }
  /// Takes rows of `columns`, which include those, for the steps from the batch's first on.
  void set_signal(const Batch& batch, SourceKind kind, Range columns,
                  std::span<const float> signal) const;

  /// A value for each of this slab's sensors.
  [[nodiscard]] std::span<const float> samples(const Batch& batch, Index step, Result result) const;
  [[nodiscard]] virtual std::vector<float> summary(Result result) const = 0;
  /// What is added over the parts of an element: for an amplitude the real part, and for a phase
  /// the imaginary one.
  [[nodiscard]] virtual std::vector<float> linear_part(Result result) const {
    return summary(result);
  }
  /// The slab's rows of a whole-grid result, on the back end, until the next call or stage.
  [[nodiscard]] virtual const float* field(Result result) const = 0;

 protected:
  using Slab::Slab;

  /// `numbers` are those of the source's points in this slab. Gives where its values begin in
  /// Frame::signals.
  [[nodiscard]] Index add_signal(const Source& source, std::vector<Index> numbers);
  /// Leaves out SpreadView::values.
  [[nodiscard]] SpreadView upload_spread(const LocalSpread& spread) const;
  /// Gives SlabView::sensor_rows.
  [[nodiscard]] const unsigned char* place_sensors(const Problem& problem, SensorPlaces& sensors);
  /// After the sensors are placed. Gives where the series begins in Frame::samples.
  [[nodiscard]] Index add_series(Result result);

  Index signals_per_step_ = 0;
  Index samples_per_step_ = 0;

 private:
  struct Signal {
    Index first = 0;
    /// The columns of the source's signal that this slab uses, in its own order.
    std::vector<Index> columns;
    Range span;
  };

  std::array<Signal, source_kind_count> signals_;
  std::vector<Result> series_;
};

/// One rank's, in order.
using WaveSlabs = std::vector<std::reference_wrapper<const WaveSlab>>;

/// Readers of the columns that some slabs need.
[[nodiscard]] std::vector<SignalReader> open_signals(const Problem& problem, ProblemData& data,
                                                     const WaveSlabs& slabs, Index steps_per_read);

}  // namespace sonotile::core

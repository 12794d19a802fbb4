#pragma once

#include <memory>
#include <vector>

#include "engine/partition.hpp"
#include "engine/slab.hpp"
#include "models/steady/kernel_table.hpp"
#include "models/steady/scheme.hpp"

namespace sonotile::core::steady {

/// The medium and the field of a steady state in some consecutive planes of the grid.
class Slab final : public core::Slab {
 public:
  /// A Tone's points in this slab.
  struct OwnTone {
    Quantity quantity;
    bool holds;
    Temporary<Index> places;
    Temporary<Bin> phasors;
    SparsePhasors points;
  };

  /// For the slab `local` of this rank. Its maps are still empty, unless they are uniform.
  Slab(const Problem& problem, const Scheme& scheme, const Partition& partition, std::size_t local,
       ThreadPool& pool);

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  [[nodiscard]] const View& view() const override { return view_; }
  [[nodiscard]] bool varies(Coefficient which) const {
    return traits_.maps[ordinal(which)] == MapKind::field;
  }
  /// The part of lambda that is the same everywhere.
  [[nodiscard]] double uniform_bound() const { return uniform_bound_; }

  /// Takes those of the tone's points that lie in this slab.
  [[nodiscard]] OwnTone own_part(const Tone& tone) const;
  /// Replaces the tones of the last drive.
  void set_tones(const std::vector<Tone>& tones);
  [[nodiscard]] const std::vector<OwnTone>& tones() const { return tones_; }
  /// Replaces the witnesses. Positions count from the slab's first point.
  void set_witnesses(std::vector<Index> positions);

  /// Queues work on this slab's points.
  template <typename Work>
  void run(const KernelFor<Work>& kernel, const Work::Job& job) const {
    backend().run(PointStage{{kernel, job}}, {});
  }
  /// Queues a reading, which reading() then waits for.
  void take_reading(const TakeReading& job) const;
  [[nodiscard]] Reading reading() const;
  /// Clears a work field, with the padding that its lines include.
  void clear(int field) const;

  /// The term field's real rows at this slab's sensors.
  [[nodiscard]] std::vector<float> term_at_sensors() const;

 private:
  void describe_axis(const Problem& problem, const Scheme& scheme, int axis);
  [[nodiscard]] std::vector<Index> places_of(std::vector<Index> positions) const;

  const Grid& grid_;
  Traits traits_;
  View view_;
  double uniform_bound_ = 0;
  std::vector<Index> sensor_places_;
  std::vector<OwnTone> tones_;
  Temporary<Index> witnesses_;
  Temporary<Bin> means_;
  std::unique_ptr<Mirror> readings_;
};

}  // namespace sonotile::core::steady

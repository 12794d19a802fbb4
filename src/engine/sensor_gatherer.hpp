#pragma once

#include <ferry/communicator.hpp>
#include <functional>
#include <span>
#include <vector>

#include "engine/slab.hpp"

namespace sonotile::core {

/// Brings the values at all slabs' sensors to rank 0, in the order of their numbers. Every call is
/// collective.
class SensorGatherer {
 public:
  /// Several ranks pass a row of more sensors in windows of so many, so that none holds it all.
  static constexpr Index window = Index{1} << 20;

  /// With `adds_parts`, several of the slabs' sensors may have one number, and are added in a fixed
  /// order.
  SensorGatherer(const Slabs& slabs, Index sensors, bool adds_parts, ferry::Communicator ranks);

  /// One row of the values of this rank's slab `local`. It must last until that slab's next row.
  using Row = std::function<std::span<const float>(std::size_t local, Index row)>;
  /// Takes whole rows, or a part of one, from place `first` on. Places count row after row.
  using Writer = std::function<void(Index first, std::span<const float> values)>;
  /// For each of this rank's slabs, the values at its sensors.
  using SlabValues = std::vector<std::vector<float>>;

  /// Gives so many rows to `write`, in order, on rank 0.
  void stream(Index rows, const Row& row_of, const Writer& write);
  void stream(const SlabValues& own, const Writer& write);
  /// The same all at once, and empty on the other ranks.
  [[nodiscard]] std::vector<float> gather(Index rows, const Row& row_of);
  [[nodiscard]] std::vector<float> gather(const SlabValues& own);

 private:
  /// A slab's sensors. An entry is a place in Slab::sensor_numbers().
  struct Share {
    std::span<const Index> numbers;
    /// The entries, window after window. Empty if their own order is such.
    std::vector<Index> order{};
    /// Where each window begins in that order, and where the last ends.
    std::vector<Index> starts{};

    [[nodiscard]] Index entry(Index i) const { return order.empty() ? i : order[i]; }
    [[nodiscard]] Range part_in(Index which) const { return {starts[which], starts[which + 1]}; }
    void sort_into(Index windows);
  };

  /// Unless the gatherer is windowed, window 0 has all sensors.
  void select(Index which);
  [[nodiscard]] Range selected_numbers() const;
  /// Of the selected window. Empty but on rank 0.
  std::span<const float> collect(Index rows, const Row& row_of);

  Index sensors_;
  bool adds_parts_;
  ferry::Communicator ranks_;
  bool windowed_;
  std::vector<Share> shares_;
  Index selected_ = 0;
  /// On rank 0, for each other rank: the PlaceList of its sensors in the selected window.
  std::vector<std::vector<int>> places_;
  std::vector<float> own_;
  std::vector<float> ordered_;
};

}  // namespace sonotile::core

#include "engine/sensor_gatherer.hpp"

namespace sonotile::core {
namespace {

/// Rank 0 gets each rank's values in turn, so that it never holds them all.
template <typename T, typename Take>
void send_to_root(const ferry::Communicator& ranks, const std::vector<T>& own, const Take& take) {
  const std::vector<std::size_t> sizes = ranks.all_gather_value(own.size());
  if (ranks.rank() != 0) {
    ranks.send(0, own.data(), sizeof(T) * own.size());
    return;
  }
  take(0, own);
  std::vector<T> values;
  for (int rank = 1; rank < ranks.size(); ++rank) {
    values.resize(sizes[rank]);
    ranks.receive(rank, values.data(), sizeof(T) * values.size());
    take(rank, values);
  }
}

}  // namespace

SensorGatherer::SensorGatherer(Slabs slabs, Index sensors, bool adds_parts,
                               ferry::Communicator ranks)
    : slabs_(std::move(slabs)),
      sensors_(sensors),
      adds_parts_(adds_parts),
      ranks_(std::move(ranks)) {
  std::vector<Index> numbers;
  for (const Slab& slab : slabs_) {
    if (ranks_.rank() == 0) break;
    numbers.insert(numbers.end(), slab.sensor_numbers().begin(), slab.sensor_numbers().end());
  }
  send_to_root(ranks_, numbers,
               [&](int /*rank*/, const std::vector<Index>& theirs) { numbers_.push_back(theirs); });
}

std::span<const float> SensorGatherer::gather(Index rows, const Row& row_of) {
  const auto put = [&](Index row, std::span<const Index> numbers, const float* value) {
    float* ordered = ordered_.data() + row * sensors_;
    if (adds_parts_) {
      for (const Index number : numbers) ordered[number] += *value++;
    } else {
      for (const Index number : numbers) ordered[number] = *value++;
    }
  };
  // Rank 0 puts its own values straight in their places, and the others pack theirs.
  own_.clear();
  if (ranks_.rank() == 0) {
    if (adds_parts_) ordered_.clear();
    ordered_.resize(rows * sensors_);
  } else {
    std::size_t own_sensors = 0;
    for (const Slab& slab : slabs_) own_sensors += slab.sensor_numbers().size();
    own_.reserve(rows * own_sensors);
  }
  for (Index row = 0; row < rows; ++row) {
    for (std::size_t local = 0; const Slab& slab : slabs_) {
      const std::span<const float> values = row_of(local++, row);
      if (ranks_.rank() == 0) {
        put(row, slab.sensor_numbers(), values.data());
      } else {
        own_.insert(own_.end(), values.begin(), values.end());
      }
    }
  }
  send_to_root(ranks_, own_, [&](int rank, const std::vector<float>& theirs) {
    const std::vector<Index>& numbers = numbers_[rank];
    for (Index row = 0; row < rows; ++row) put(row, numbers, theirs.data() + row * numbers.size());
  });
  return ordered_;
}

std::span<const float> SensorGatherer::gather(
    const std::function<std::vector<float>(std::size_t local)>& values_of) {
  std::vector<float> values;
  return gather(1, [&](std::size_t local, Index /*row*/) {
    values = values_of(local);
    return std::span<const float>(values);
  });
}

}  // namespace sonotile::core

#include "engine/sensor_gatherer.hpp"

#include <algorithm>
#include <numeric>

#include "engine/root_work.hpp"

namespace sonotile::core {
namespace {

/// Rank 0 gets the values of each other rank that has any, in turn.
template <typename T, typename Take>
void send_to_root(const ferry::Communicator& ranks, const std::vector<T>& own, const Take& take) {
  const std::vector<std::size_t> sizes = ranks.all_gather_value(own.size());
  if (ranks.rank() != 0) {
    if (!own.empty()) ranks.send(0, own.data(), sizeof(T) * own.size());
    return;
  }
  std::vector<T> values;
  for (int rank = 1; rank < ranks.size(); ++rank) {
    if (sizes[rank] == 0) continue;
    values.resize(sizes[rank]);
    ranks.receive(rank, values.data(), sizeof(T) * values.size());
    take(rank, values);
  }
}

/// Lists places briefly: an entry of -n stands for the n places after the one before it.
class PlaceList {
 public:
  void add(int place) {
    if (entries_.empty() || place != last_ + 1) {
      entries_.push_back(place);
    } else if (entries_.back() < 0) {
      --entries_.back();
    } else {
      entries_.push_back(-1);
    }
    last_ = place;
  }
  [[nodiscard]] const std::vector<int>& entries() const { return entries_; }

  template <typename Visit>
  static void each(std::span<const int> entries, const Visit& visit) {
    for (int next = 0; const int entry : entries) {
      if (entry >= 0) next = entry;
      for (const int end = next + std::max(1, -entry); next < end; ++next) visit(next);
    }
  }

 private:
  std::vector<int> entries_;
  int last_ = 0;
};

SensorGatherer::Row only_row(const SensorGatherer::SlabValues& own) {
  return [&own](std::size_t local, Index /*row*/) { return std::span(own[local]); };
}

}  // namespace

void SensorGatherer::Share::sort_into(Index windows) {
  starts.assign(windows + 1, 0);
  for (const Index number : numbers) ++starts[number / window + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (std::ranges::is_sorted(numbers, {}, [](Index number) { return number / window; })) return;
  // Entries ascend within a window, so that a row is read forwards and parts add up in order.
  order.resize(numbers.size());
  std::vector<Index> next = starts;
  for (Index i = 0; i < std::ssize(numbers); ++i) order[next[numbers[i] / window]++] = i;
}

SensorGatherer::SensorGatherer(const Slabs& slabs, Index sensors, bool adds_parts,
                               ferry::Communicator ranks)
    : sensors_(sensors),
      adds_parts_(adds_parts),
      ranks_(std::move(ranks)),
      windowed_(ranks_.size() > 1 && sensors > window) {
  for (const Slab& slab : slabs) {
    Share& share = shares_.emplace_back(Share{slab.sensor_numbers()});
    if (windowed_) {
      share.sort_into(ceil_div(sensors, window));
    } else {
      share.starts = {0, std::ssize(share.numbers)};
    }
  }
  if (!windowed_) select(0);
}

Range SensorGatherer::selected_numbers() const {
  if (!windowed_) return {0, sensors_};
  return {selected_ * window, std::min((selected_ + 1) * window, sensors_)};
}

void SensorGatherer::select(Index which) {
  selected_ = which;
  const Index first_number = selected_numbers().begin;
  PlaceList own;
  for (const Share& share : shares_) {
    if (ranks_.rank() == 0) break;
    const auto [first, end] = share.part_in(which);
    for (Index i = first; i < end; ++i)
      own.add(static_cast<int>(share.numbers[share.entry(i)] - first_number));
  }
  places_.clear();
  places_.resize(ranks_.size());
  send_to_root(ranks_, own.entries(),
               [&](int rank, const std::vector<int>& theirs) { places_[rank] = theirs; });
}

std::span<const float> SensorGatherer::collect(Index rows, const Row& row_of) {
  const auto put = [adds = adds_parts_](float& place, float value) {
    place = adds ? place + value : value;
  };
  // Rank 0 puts its own values straight in their places, and the others pack theirs.
  const bool is_root = ranks_.rank() == 0;
  const Range numbers = selected_numbers();
  own_.clear();
  if (is_root) {
    if (adds_parts_) ordered_.clear();
    ordered_.resize(rows * numbers.size());
  } else {
    Index own_sensors = 0;
    for (const Share& share : shares_) own_sensors += share.part_in(selected_).size();
    own_.reserve(rows * own_sensors);
  }
  for (Index row = 0; row < rows; ++row) {
    for (std::size_t local = 0; const Share& share : shares_) {
      const std::span<const float> values = row_of(local++, row);
      const Index shift = row * numbers.size() - numbers.begin;
      const auto [first, end] = share.part_in(selected_);
      if (is_root) {
        for (Index i = first; i < end; ++i)
          put(ordered_[shift + share.numbers[share.entry(i)]], values[share.entry(i)]);
      } else if (share.order.empty()) {
        own_.insert(own_.end(), values.begin() + first, values.begin() + end);
      } else {
        for (Index i = first; i < end; ++i) own_.push_back(values[share.order[i]]);
      }
    }
  }
  send_to_root(ranks_, own_, [&](int rank, const std::vector<float>& theirs) {
    auto value = theirs.begin();
    for (Index row = 0; row < rows; ++row) {
      float* ordered = ordered_.data() + row * numbers.size();
      PlaceList::each(places_[rank], [&](int place) { put(ordered[place], *value++); });
    }
  });
  return ordered_;
}

void SensorGatherer::stream(Index rows, const Row& row_of, const Writer& write) {
  const auto pass = [&](Index first, Index count, const Row& source) {
    const std::span<const float> values = collect(count, source);
    deliver(ranks_, count * selected_numbers().size(), [&] { write(first, values); });
  };
  if (!windowed_) {
    pass(0, rows, row_of);
    return;
  }
  std::vector<std::span<const float>> own(shares_.size());
  for (Index row = 0; row < rows; ++row) {
    for (std::size_t local = 0; local < own.size(); ++local) own[local] = row_of(local, row);
    for (Index first = 0; first < sensors_; first += window) {
      select(first / window);
      pass(row * sensors_ + first, 1, [&](std::size_t local, Index /*row*/) { return own[local]; });
    }
  }
}

void SensorGatherer::stream(const SlabValues& own, const Writer& write) {
  stream(1, only_row(own), write);
}

std::vector<float> SensorGatherer::gather(Index rows, const Row& row_of) {
  std::vector<float> all;
  if (ranks_.rank() == 0) all.reserve(rows * sensors_);
  stream(rows, row_of, [&](Index /*first*/, std::span<const float> values) {
    all.insert(all.end(), values.begin(), values.end());
  });
  return all;
}

std::vector<float> SensorGatherer::gather(const SlabValues& own) {
  return gather(1, only_row(own));
}

}  // namespace sonotile::core

#include "solver/segmentation.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <unordered_map>

namespace sonotile::core {
namespace {

/// The segments that one more map makes of the earlier ones, shared by the threads.
class Splits {
 public:
  struct Split {
    std::uint8_t parent;
    float value;
  };

  /// Labels consecutive points. `parents` is null if there were no segments before.
  void label(std::span<const float> values, const std::uint8_t* parents, std::uint8_t* labels) {
    std::unordered_map<std::uint64_t, std::uint8_t> known;
    for (std::size_t begin = 0, end = 0; begin < values.size() && !overflowed_; begin = end) {
      const Split split{parents != nullptr ? parents[begin] : std::uint8_t{0}, values[begin]};
      do {
        ++end;
      } while (end < values.size() && values[end] == split.value &&
               (parents == nullptr || parents[end] == split.parent));
      const auto [entry, is_new] = known.try_emplace(key_of(split));
      if (is_new) entry->second = label_of(split);
      std::fill(labels + begin, labels + end, entry->second);
    }
  }

  [[nodiscard]] bool overflowed() const { return overflowed_; }
  [[nodiscard]] const std::vector<Split>& splits() const { return splits_; }

 private:
  static std::uint64_t key_of(Split split) {
    return std::uint64_t{split.parent} << 32U | std::bit_cast<std::uint32_t>(split.value + 0.0F);
  }

  std::uint8_t label_of(Split split) {
    const std::scoped_lock lock(mutex_);
    const auto found =
        std::ranges::find_if(splits_, [&](Split other) { return key_of(other) == key_of(split); });
    const auto label = static_cast<std::size_t>(found - splits_.begin());
    if (label == most_segments) {
      overflowed_ = true;
    } else if (label == splits_.size()) {
      splits_.push_back(split);
    }
    return static_cast<std::uint8_t>(label);
  }

  std::mutex mutex_;
  std::vector<Split> splits_;
  std::atomic<bool> overflowed_ = false;
};

}  // namespace

Segmentation::Segmentation(Index points, Index piece, ThreadPool& pool)
    : points_(points), piece_(piece), pool_(pool) {}

std::optional<int> Segmentation::add(const Reader& read) {
  Splits splits;
  auto labels = std::make_unique_for_overwrite<std::uint8_t[]>(points_);
  for (Index begin = 0; begin < points_; begin += piece_) {
    const std::span<const float> values = read({begin, std::min(points_, begin + piece_)});
    pool_.for_pieces(std::ssize(values), [&](Range part) {
      const Index first = begin + part.begin;
      splits.label(values.subspan(part.begin, part.size()), labels_ ? &labels_[first] : nullptr,
                   &labels[first]);
    });
    if (splits.overflowed()) return std::nullopt;
  }

  std::vector<std::vector<float>> tables(tables_.size() + 1);
  for (const Splits::Split& split : splits.splits()) {
    for (std::size_t map = 0; map < tables_.size(); ++map) {
      tables[map].push_back(tables_[map][split.parent]);
    }
    tables.back().push_back(split.value);
  }
  tables_ = std::move(tables);
  labels_ = std::move(labels);
  return static_cast<int>(tables_.size()) - 1;
}

std::span<const std::uint8_t> Segmentation::labels() const {
  return {labels_.get(), static_cast<std::size_t>(labels_ ? points_ : 0)};
}

}  // namespace sonotile::core

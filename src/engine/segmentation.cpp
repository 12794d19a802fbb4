#include "engine/segmentation.hpp"

#include <algorithm>
#include <bit>

namespace sonotile::core {

std::optional<int> Segmentation::add(const float* map) {
  if (!labels_) labels_ = backend_.temporary<std::uint8_t>(points_);
  std::vector slots(Splitting::slot_count, Splitting::empty);
  const auto table = backend_.temporary_copy_of(slots);
  Splitting job{.values = map, .labels = labels_.get(), .count = points_, .slots = table.get()};
  backend_.apply(job);
  backend_.download(slots.data(), table.get(), sizeof slots[0] * slots.size());

  auto pairs = slots;
  std::erase(pairs, Splitting::empty);
  if (std::ssize(pairs) > most_segments) return std::nullopt;
  // Threads fill the slots in any order, but the segments must not depend on that.
  std::ranges::sort(pairs);
  std::vector<std::uint8_t> slot_labels;
  slot_labels.reserve(slots.size());
  for (const auto pair : slots) {
    slot_labels.push_back(
        static_cast<std::uint8_t>(std::ranges::lower_bound(pairs, pair) - pairs.begin()));
  }
  // A map that splits no segment leaves each with its number.
  if (std::ssize(pairs) > size()) {
    const auto numbers = backend_.temporary_copy_of(slot_labels);
    job.slot_labels = numbers.get();
    backend_.apply(job);
  }

  std::vector<std::vector<float>> tables(tables_.size() + 1);
  for (const auto pair : pairs) {
    for (std::size_t older = 0; older < tables_.size(); ++older) {
      tables[older].push_back(tables_[older][pair >> 32U]);
    }
    tables.back().push_back(std::bit_cast<float>(static_cast<std::uint32_t>(pair)));
  }
  tables_ = std::move(tables);
  return static_cast<int>(tables_.size()) - 1;
}

}  // namespace sonotile::core

#include "base/point_list.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace sonotile::core {
namespace {

Repeat repeat_of(const PointList& list, Index position) {
  std::vector<Index> entries;
  list.each_entry([&](Index entry, Index each) {
    if (each == position && entries.size() < 2) entries.push_back(entry);
  });
  return {position, entries.at(0), entries.at(1)};
}

}  // namespace

PointList::PointList(std::vector<Index> positions)
    : size_(std::ssize(positions)),
      held_(std::make_shared<std::vector<Index>>(std::move(positions))) {}

PointList::PointList(Index size, Reader read)
    : size_(size), read_(std::move(read)), given_(std::make_shared<std::map<Index, Index>>()) {
  if (size_ > piece) return;
  held_ = std::make_shared<std::vector<Index>>(all());
  read_ = nullptr;
}

const std::vector<Index>& PointList::held() const {
  if (!is_held()) throw std::logic_error("a list of points is not in memory");
  return *held_;
}

void PointList::read(Index first, std::span<Index> positions) const {
  if (is_held()) {
    std::copy_n(held_->begin() + first, positions.size(), positions.begin());
  } else {
    read_(first, positions);
  }
}

void PointList::each_piece(const Visitor& visit) const {
  if (is_held()) {
    visit(0, *held_);
    return;
  }
  std::vector<Index> positions;
  for (Index first = 0; first < size_; first += piece) {
    positions.resize(std::min(piece, size_ - first));
    read_(first, positions);
    visit(first, positions);
  }
}

std::vector<Index> PointList::all() const {
  std::vector<Index> positions(size_);
  for (Index first = 0; first < size_; first += piece)
    read(first, std::span(positions).subspan(first, std::min(piece, size_ - first)));
  return positions;
}

Index PointList::at(Index number) const {
  if (is_held()) return held_->at(number);
  if (!given_->contains(number)) {
    Index position = 0;
    read_(number, {&position, 1});
    given_->emplace(number, position);
  }
  return given_->at(number);
}

bool PointList::operator==(const PointList& other) const {
  if (size_ != other.size_) return false;
  if (is_held() && other.is_held()) return held_ == other.held_ || *held_ == *other.held_;
  bool equal = true;
  std::vector<Index> theirs;
  each_piece([&](Index first, std::span<const Index> own) {
    theirs.resize(own.size());
    other.read(first, theirs);
    equal = equal && std::ranges::equal(own, theirs);
  });
  return equal;
}

std::optional<Repeat> find_repeat(const PointList& list) {
  constexpr Index none = std::numeric_limits<Index>::max();
  bool ascends = true;
  Index last = -1;
  Index least = none;
  Index greatest = 0;
  list.each_entry([&](Index /*entry*/, Index position) {
    ascends = std::exchange(last, position) < position && ascends;
    least = std::min(least, position);
    greatest = std::max(greatest, position);
  });
  if (ascends) return std::nullopt;

  // Each pass marks the positions of one window, and finds where the next begins.
  constexpr Index window = Index{1} << 27;
  std::vector<bool> seen;
  for (Index begin = least; begin != none;) {
    seen.assign(std::min(window, greatest + 1 - begin), false);
    Index next = none;
    Index repeated = none;
    list.each_entry([&](Index /*entry*/, Index position) {
      if (position >= begin + window) {
        next = std::min(next, position);
      } else if (position >= begin) {
        if (seen[position - begin]) repeated = std::min(repeated, position);
        seen[position - begin] = true;
      }
    });
    if (repeated != none) return repeat_of(list, repeated);
    begin = next;
  }
  return std::nullopt;
}

}  // namespace sonotile::core

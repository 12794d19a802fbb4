#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/index.hpp"

namespace sonotile::core {

/// Positions in a grid. A long list may stay in its file, so that a rank holds only the points of
/// its own slabs. Copies share the list.
class PointList {
 public:
  /// Fills `positions` with the entries from `first` on.
  using Reader = std::function<void(Index first, std::span<Index> positions)>;
  using Visitor = std::function<void(Index first, std::span<const Index> positions)>;

  /// A list of at most so many entries is always held.
  static constexpr Index piece = Index{1} << 16;

  PointList() : PointList(std::vector<Index>()) {}
  // NOLINTNEXTLINE(misc-explicit-constructor): it stands in for the vector.
  PointList(std::vector<Index> positions);
  PointList(Index size, Reader read);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool is_held() const { return read_ == nullptr; }
  /// Only if is_held().
  [[nodiscard]] const std::vector<Index>& held() const;

  void read(Index first, std::span<Index> positions) const;
  void each_piece(const Visitor& visit) const;
  /// Calls f(entry, position).
  template <typename F>
  void each_entry(const F& f) const {
    each_piece([&](Index entry, std::span<const Index> positions) {
      for (const Index position : positions) f(entry++, position);
    });
  }
  [[nodiscard]] std::vector<Index> all() const;
  /// It remembers each entry that it has given, and needs no file to give that again.
  [[nodiscard]] Index at(Index number) const;
  [[nodiscard]] bool operator==(const PointList& other) const;

 private:
  Index size_;
  Reader read_;
  std::shared_ptr<const std::vector<Index>> held_;
  std::shared_ptr<std::map<Index, Index>> given_;
};

/// Two entries of a list that hold one position.
struct Repeat {
  Index position;
  Index first;
  Index second;
};

/// Takes at most 16 MiB, however long the list is.
std::optional<Repeat> find_repeat(const PointList& list);

}  // namespace sonotile::core

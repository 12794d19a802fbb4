#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/grid.hpp"

namespace sonotile::core::heat {

/// Steps of one length, with one heating.
struct Segment {
  Index steps = 1;
  double dt = 0;
  double scale = 0;
  /// Which map of heat the scale multiplies, from 0.
  Index source = 0;
};

/// The first and the last segment that are repeated, and how often they run in all.
using RepeatRow = std::array<Index, 3>;

/// How messages name a protocol's lists, and from what number they count.
struct ProtocolNames {
  std::string_view prefix;
  Index origin = 0;
};

/// Segments that run in order, with repeats that may lie within each other.
class Protocol {
 public:
  /// One segment, or a run of parts that is repeated.
  struct Part {
    /// Empty for a segment.
    std::vector<Index> members{};
    /// The step at which each member begins, within one repeat.
    std::vector<Index> starts{};
    Index segment = -1;
    Index repeats = 1;
    /// The steps of one repeat.
    Index period = 0;

    [[nodiscard]] Index steps() const { return period * repeats; }
  };

  Protocol() = default;
  /// Sources and rows count from `names.origin`. Throws an Error that names the list at fault.
  Protocol(std::vector<Segment> segments, std::vector<RepeatRow> rows, ProtocolNames names);

  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  /// How many steps each segment makes in the whole run.
  [[nodiscard]] const std::vector<Index>& totals() const { return totals_; }
  /// A part follows its members, so the last is the whole run.
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] Index steps() const { return parts_.back().steps(); }
  /// In seconds.
  [[nodiscard]] double duration() const;
  /// The time after each of some steps, the first of which begins at `start`.
  [[nodiscard]] std::vector<double> times(Range steps, double start = 0) const;

  /// Descends from the whole run to the segment of `step`, and stops at the first part for which
  /// `stops(part number, the step within that part)` holds. Gives that part's number.
  template <typename Stops>
  Index descend(Index step, const Stops& stops) const {
    Index number = std::ssize(parts_) - 1;
    while (!stops(number, step) && parts_[number].segment < 0) number = enter(parts_[number], step);
    return number;
  }
  [[nodiscard]] Index segment_at(Index step) const;

 private:
  /// The member that has a step of the part. `step` becomes that within the member.
  static Index enter(const Part& part, Index& step);
  void nest(std::vector<RepeatRow> rows, ProtocolNames names);

  std::vector<Segment> segments_;
  std::vector<Index> totals_;
  std::vector<Part> parts_;
};

}  // namespace sonotile::core::heat

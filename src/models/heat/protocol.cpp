#include "models/heat/protocol.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace sonotile::core::heat {
namespace {

constexpr Index most_steps = Index{1} << 40;

void check_segment(const Segment& segment, Index number, ProtocolNames names) {
  const auto refuse = [&](std::string_view list, auto value, std::string_view rule) {
    throw Error("{}{} is {} at entry {}; it must be {}", names.prefix, list, value,
                number + names.origin, rule);
  };
  if (segment.steps < 1 || segment.steps > most_steps)
    refuse("steps", segment.steps, "from 1 to 2^40");
  if (const auto dt = static_cast<float>(segment.dt); !(dt > 0 && std::isnormal(dt)))
    refuse("dt", dt, "positive and finite");
  if (const auto scale = static_cast<float>(segment.scale); !std::isfinite(scale))
    refuse("Q_scale", scale, "finite");
  if (segment.source < names.origin)
    refuse("Q_index", segment.source, formatted("at least {}", names.origin));
}

void check_row(const RepeatRow& row, Index segments, ProtocolNames names) {
  const auto [first, last, count] = row;
  if (first >= names.origin && first <= last && last - names.origin < segments && count >= 1)
    return;
  throw Error(
      "{}repeats has the row ({}); a row is (first, last, count), with {} <= first <= last <= {} "
      "and a count of at least 1",
      names.prefix, fmt::join(row, ", "), names.origin, segments - 1 + names.origin);
}

}  // namespace

Protocol::Protocol(std::vector<Segment> segments, std::vector<RepeatRow> rows, ProtocolNames names)
    : segments_(std::move(segments)) {
  if (segments_.empty()) throw Error("{}steps is empty; a run needs a segment", names.prefix);
  for (Index number = 0; Segment& segment : segments_) {
    check_segment(segment, number++, names);
    segment.source -= names.origin;
  }
  for (const RepeatRow& row : rows) check_row(row, std::ssize(segments_), names);
  nest(std::move(rows), names);
}

void Protocol::nest(std::vector<RepeatRow> rows, ProtocolNames names) {
  struct OpenPart {
    RepeatRow row;
    Part part;
    /// How often its members run in all.
    double runs;
  };
  std::ranges::sort(rows, {}, [](const RepeatRow& row) { return std::pair(row[0], -row[1]); });
  const Index end = std::ssize(segments_) + names.origin;
  std::vector<OpenPart> open{{{names.origin, end, 1}, {}, 1}};
  const auto add = [&](Part member) {
    Part& outer = open.back().part;
    outer.members.push_back(std::ssize(parts_));
    outer.starts.push_back(outer.period);
    outer.period += member.steps();
    parts_.push_back(std::move(member));
  };

  auto next = rows.begin();
  double steps = 0;
  for (Index number = names.origin; const Segment& segment : segments_) {
    for (; next != rows.end() && (*next)[0] == number; ++next) {
      const RepeatRow& outer = open.back().row;
      if ((*next)[1] > outer[1] || (outer[0] == number && outer[1] == (*next)[1])) {
        throw Error(
            "{}repeats has the rows ({}) and ({}); two rows must be disjoint, or one must lie "
            "within the other and be shorter",
            names.prefix, fmt::join(outer, ", "), fmt::join(*next, ", "));
      }
      const Index count = (*next)[2];
      open.push_back({*next, {.repeats = count}, open.back().runs * static_cast<double>(count)});
    }
    const double total = open.back().runs * static_cast<double>(segment.steps);
    steps += total;
    if (steps > static_cast<double>(most_steps))
      throw Error("{0}steps and {0}repeats make more than 2^40 steps", names.prefix);
    totals_.push_back(static_cast<Index>(total));
    add({.segment = number - names.origin, .period = segment.steps});
    while (open.back().row[1] == number) {
      Part closed = std::move(open.back().part);
      open.pop_back();
      add(std::move(closed));
    }
    ++number;
  }
  parts_.push_back(std::move(open.front().part));
}

double Protocol::duration() const {
  double seconds = 0;
  for (std::size_t i = 0; i < segments_.size(); ++i)
    seconds += static_cast<double>(totals_[i]) * segments_[i].dt;
  return seconds;
}

std::vector<double> Protocol::times(Range steps, double start) const {
  std::vector<double> after(steps.size());
  for (Index step = steps.begin; double& time : after)
    time = start += segments_[segment_at(step++)].dt;
  return after;
}

Index Protocol::enter(const Part& part, Index& step) {
  step %= part.period;
  const auto start = std::ranges::upper_bound(part.starts, step) - 1;
  step -= *start;
  return part.members[start - part.starts.begin()];
}

Index Protocol::segment_at(Index step) const {
  return parts_[descend(step, [](Index, Index) { return false; })].segment;
}

}  // namespace sonotile::core::heat

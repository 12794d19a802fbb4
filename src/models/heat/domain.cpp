#include "models/heat/domain.hpp"

#include <algorithm>
#include <cmath>

#include "base/fft/plan.hpp"
#include "engine/field_loader.hpp"
#include "models/heat/kernel_table.hpp"
#include "models/heat/medium.hpp"
#include "models/heat/units.hpp"

namespace sonotile::core::heat {
namespace {

Index insulated_length(const Axis& axis, std::optional<double> margin, int reach) {
  const Index whole = std::max<Index>(1, 2 * axis.points - 2);
  if (!margin) return whole;
  const double wanted =
      static_cast<double>(axis.points) + 2 * (std::ceil(*margin / axis.spacing) + reach);
  if (wanted >= static_cast<double>(whole)) return whole;
  return std::min(whole, 2 * fft::fast_size(ceil_div<Index>(static_cast<Index>(wanted), 2)));
}

}  // namespace

Domain::Domain(const Problem& problem, std::optional<double> margin)
    : corner_(problem.grid), grid_(problem.grid), odd_(problem.boundary == Boundary::conducting) {
  if (problem.boundary == Boundary::periodic) return;
  const int reach = problem.is_staggered() ? 4 : 0;
  for (Axis& axis : std::span(grid_.axes).first(std::min(problem.bounded_axes, grid_.dimensions())))
    axis.points = odd_ ? 2 * axis.points + 2 : insulated_length(axis, margin, reach);
}

std::vector<Reflection> Domain::reflections(int axis) const {
  const auto own = static_cast<int>(corner_.axes.at(axis).points);
  const auto length = static_cast<int>(grid_.axes.at(axis).points);
  std::vector<Reflection> line(length);
  for (int point = 0; point < length; ++point) {
    if (point < own) {
      line[point] = {point, 1};
    } else if (odd_) {
      // The walls lie one point outside the corner.
      const bool on_wall = point == own || point == length - 1;
      line[point] = on_wall ? Reflection{0, 0} : Reflection{2 * own - point, -1};
    } else {
      const bool beyond_last = 2 * point < own + length;
      line[point] = {beyond_last ? 2 * own - 2 - point : length - point, 1};
    }
  }
  return line;
}

Index Domain::position_of(Index position) const {
  const Index row = position / corner_.axes[0].points;
  const Index rows = corner_.axes[1].points;
  return position % corner_.axes[0].points +
         grid_.axes[0].points * (row % rows + grid_.axes[1].points * (row / rows));
}

void Domain::each_kept_run(Range rows, const std::function<void(Index, Range)>& visit) const {
  const Index kept = corner_.axes[1].points;
  const Index all = grid_.axes[1].points;
  for (Index z = rows.begin / all; z * all < rows.end && z < corner_.axes[2].points; ++z) {
    const Index begin = std::max(rows.begin, z * all);
    const Index end = std::min(rows.end, z * all + kept);
    const Index shift = z * (all - kept);
    if (begin < end) visit(begin, {begin - shift, end - shift});
  }
}

FieldSink Domain::cropping(FieldSink sink) const {
  if (!is_continued()) return sink;
  const auto write = [this, sink = std::move(sink)](Range rows, std::span<const float> values) {
    const Index length = corner_.axes[0].points;
    std::vector<float> kept;
    each_kept_run(rows, [&](Index first, Range own) {
      kept.resize(own.size() * length);
      for (Index row = 0; row < own.size(); ++row) {
        std::copy_n(&values[(first - rows.begin + row) * grid_.axes[0].points], length,
                    &kept[row * length]);
      }
      sink.write(own, kept);
    });
  };
  return {.write = write, .locate = [] { return std::optional<FileRegion>(); }};
}

void MapLoader::load(const std::string& map, float* to, Parity parity) const {
  const std::optional<float> uniform = problem.maps.at(map);
  const bool odd = domain.is_odd() && parity == Parity::odd;
  if (!domain.is_continued() || (uniform && !odd)) {
    FieldLoader(domain.grid(), backend, rows)
        .load(uniform ? FieldSource{.uniform = uniform} : fields(map), to);
    if (!uniform) note(map, to, points());
    return;
  }
  reflect(map, to, odd, std::nullopt);
}

void MapLoader::note(const std::string& map, const float* values, Index count) const {
  if (seen != nullptr && has_units_to_check(map) && !seen->contains(map))
    seen->emplace(map, extremes_of(backend, values, count));
}

void MapLoader::reflect(const std::string& map, float* to, bool odd,
                        std::optional<int> shifted_axis) const {
  const std::optional<float> uniform = problem.maps.at(map);
  // Any row may be the image of any other, and the corner is no larger than the domain.
  const Grid& corner = domain.corner();
  const auto field = backend.temporary<float>(uniform ? 0 : corner.points());
  if (!uniform) {
    FieldLoader(corner, backend, {0, corner.rows()}).load(fields(map), field.get());
    note(map, field.get(), corner.points());
  }
  Reflect job{.field = field.get(),
              .uniform = uniform.value_or(0),
              .odd = odd,
              .field_size = {corner.axes[0].points, corner.axes[1].points},
              .size = {domain.grid().axes[0].points, domain.grid().axes[1].points},
              .first_row = rows.begin,
              .rows = rows.size(),
              .to = to};
  std::array<Temporary<Reflection>, 3> tables;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<Reflection> line = domain.reflections(axis);
    if (axis == shifted_axis) std::ranges::rotate(line, line.begin() + 1);
    tables.at(axis) = backend.temporary_copy_of(line);
    job.reflections[axis] = tables.at(axis).get();
  }
  backend.apply(Call{kernels.reflect, job});
}

}  // namespace sonotile::core::heat

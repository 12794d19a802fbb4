#include "models/common/elements.hpp"

#include <algorithm>
#include <cmath>

#include "engine/layout.hpp"

namespace sonotile::core {
namespace {

/// Calls `visit` with the element and the entries of each part that lies in `positions`.
template <typename Visit>
void each_part(const Grid& grid, const SparseRows& elements, Range positions, const Visit& visit) {
  const Index plane = grid.axes[0].points * rows_per_plane(grid);
  for (Index element = 0; element < elements.rows(); ++element) {
    const auto first_from = [&](Index position) {
      const auto all = elements.columns.begin();
      return std::lower_bound(all + elements.starts[element], all + elements.starts[element + 1],
                              position) -
             all;
    };
    const Index end = first_from(positions.end);
    for (Index entry = first_from(positions.begin); entry < end;) {
      const Index plane_end =
          std::min(end, first_from((elements.columns[entry] / plane + 1) * plane));
      for (; entry < plane_end; entry = std::min(entry + terms_per_part, plane_end)) {
        visit(element, Range{entry, std::min(entry + terms_per_part, plane_end)});
      }
    }
  }
}

}  // namespace

LocalSpread local_spread(const Source& source, const std::vector<Index>& numbers) {
  const SparseRows& weights = *source.weights;
  LocalSpread local{.gains = std::vector<double>(source.elements)};
  for (const Index point : numbers) {
    const Range entries{weights.starts[point], weights.starts[point + 1]};
    double total = 0;
    for (Index entry = entries.begin; entry < entries.end; ++entry) {
      local.elements.push_back(static_cast<int>(weights.columns[entry]));
      local.weights.push_back(weights.values[entry]);
      total += std::abs(weights.values[entry]);
    }
    local.starts.push_back(std::ssize(local.weights));
    // By Cauchy and Schwarz, (sum of w s)^2 <= (sum of |w|) (sum of |w| s^2).
    for (Index entry = entries.begin; entry < entries.end; ++entry) {
      local.gains[weights.columns[entry]] += total * std::abs(weights.values[entry]);
    }
  }
  return local;
}

ElementParts element_parts(const Grid& grid, const SparseRows& elements, const RowRuns& rows) {
  const Index length = grid.axes[0].points;
  // `shift` leads from a position in the grid to one in the slab.
  const auto each_own_part = [&](const auto& visit) {
    for (Index run = 0; run < rows.count; ++run) {
      const Range own = rows.run(run);
      each_part(grid, elements, {own.begin * length, own.end * length},
                [&](Index element, Range entries) {
                  visit(element, entries, (rows.start_of(run) - own.begin) * length);
                });
    }
  };
  ElementParts parts;
  each_own_part([&](Index element, Range, Index) { parts.numbers.push_back(element); });
  const Index count = std::ssize(parts.numbers);
  parts.positions.resize(terms_per_part * count);
  parts.weights.resize(terms_per_part * count);
  Index part = 0;
  each_own_part([&](Index /*element*/, Range entries, Index shift) {
    for (Index term = 0; term < terms_per_part; ++term) {
      // A short part repeats its last point, with no weight.
      const Index entry = std::min(entries.begin + term, entries.end - 1);
      parts.positions[term * count + part] = elements.columns[entry] + shift;
      parts.weights[term * count + part] = term < entries.size() ? elements.values[entry] : 0;
    }
    ++part;
  });
  return parts;
}

LocalPoints local_sensors(const Grid& grid, const SensorMask& mask, const RowRuns& rows) {
  LocalPoints local = local_points(grid, mask.points, rows);
  Index number = 0;
  for (const Cuboid& cuboid : mask.cuboids) {
    const auto& [xs, ys, zs] = cuboid.extent;
    for (Index z = zs.begin; z < zs.end; ++z) {
      for (Index y = ys.begin; y < ys.end; ++y, number += xs.size()) {
        const std::optional<Index> row = rows.own(y + grid.axes[1].points * z);
        if (!row) continue;
        for (Index x = xs.begin; x < xs.end; ++x) {
          local.positions.push_back(x + grid.axes[0].points * *row);
          local.numbers.push_back(number + x - xs.begin);
        }
      }
    }
  }
  return local;
}

Index sampled_values(const Problem& problem) {
  if (!problem.sensors.elements) return problem.sensors.size();
  Index count = 0;
  each_part(problem.grid, *problem.sensors.elements, {0, problem.grid.points()},
            [&](Index /*element*/, Range /*entries*/) { ++count; });
  return count;
}

}  // namespace sonotile::core

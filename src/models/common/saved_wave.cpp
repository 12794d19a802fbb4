#include "models/common/saved_wave.hpp"

#include <algorithm>

#include "engine/slab.hpp"

namespace sonotile::core {

std::vector<Holding> holdings_by_run(const Slab& slab, Holding first, Index record_floats,
                                     const std::function<Index(Index row)>& records_before) {
  const RowRuns rows = slab.runs();
  std::vector<Holding> holdings;
  for (Index run = 0; run < rows.count; ++run) {
    first.records = {records_before(rows.run(run).begin), records_before(rows.run(run).end)};
    if (first.records.size() == 0) continue;
    holdings.push_back(first);
    first.memory = static_cast<float*>(first.memory) + first.records.size() * record_floats;
  }
  return holdings;
}

std::vector<Holding> holdings_by_number(const std::vector<Index>& numbers, void* memory,
                                        std::size_t bytes) {
  std::vector<Holding> runs;
  auto* next = static_cast<std::byte*>(memory);
  for (const Index number : numbers) {
    if (runs.empty() || runs.back().records.end != number) runs.push_back({next, {number, number}});
    ++runs.back().records.end;
    next += bytes;
  }
  return runs;
}

SavedArray saved_layers(std::string name, const Grid& grid, int axis,
                        std::function<float*(const Slab&)> memory) {
  const Axis& x = grid.axes[0];
  if (axis > 0) {
    return {{std::move(name), {layer_rows_before(grid, axis, grid.rows()), x.points}},
            [&grid, axis, memory = std::move(memory)](const Slab& slab) {
              return holdings_by_run(slab, {memory(slab)}, grid.axes[0].points,
                                     [&](Index row) { return layer_rows_before(grid, axis, row); });
            }};
  }
  return {{std::move(name), {grid.rows(), 2 * x.pml_size}},
          [&x, memory = std::move(memory)](const Slab& slab) {
            const RowEnds& ends = slab.traits().row_ends;
            Holding holding{memory(slab), {}, ends.stored};
            for (Index i = 0; i < 2 * x.pml_size; ++i) {
              const Index position = i < x.pml_size ? i : x.points - 2 * x.pml_size + i;
              holding.places.push_back(ends.slot(static_cast<int>(position)));
            }
            return holdings_by_run(slab, holding, ends.stored);
          }};
}

std::vector<Holding> point_holdings(std::span<const Range> sorted_places, void* memory,
                                    std::size_t bytes) {
  std::vector<Holding> runs;
  auto* next = static_cast<std::byte*>(memory);
  for (const Range places : sorted_places) {
    runs.push_back({next, places});
    next += places.size() * bytes;
  }
  return runs;
}

std::vector<Holding> sensor_holdings(const Problem& problem, const Slab& slab, void* memory,
                                     std::size_t bytes) {
  return problem.sensors.cuboids.empty() ? point_holdings(slab.sensor_places(), memory, bytes)
                                         : holdings_by_number(slab.sensor_numbers(), memory, bytes);
}

}  // namespace sonotile::core

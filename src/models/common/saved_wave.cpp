#include "models/common/saved_wave.hpp"

#include <algorithm>

#include "engine/slab.hpp"

namespace sonotile::core {

SavedArray saved_layers(std::string name, const Grid& grid, int axis,
                        std::function<float*(const Slab&)> memory) {
  const Axis& x = grid.axes[0];
  if (axis > 0) {
    return {{std::move(name), {layer_rows_before(grid, axis, grid.rows()), x.points}},
            [&grid, axis, memory = std::move(memory)](const Slab& slab) {
              return std::vector<Holding>{{memory(slab),
                                           {layer_rows_before(grid, axis, slab.rows().begin),
                                            layer_rows_before(grid, axis, slab.rows().end)}}};
            }};
  }
  return {{std::move(name), {grid.rows(), 2 * x.pml_size}},
          [&x, memory = std::move(memory)](const Slab& slab) {
            const RowEnds& ends = slab.traits().row_ends;
            Holding holding{memory(slab), slab.rows(), ends.stored};
            for (Index i = 0; i < 2 * x.pml_size; ++i) {
              const Index position = i < x.pml_size ? i : x.points - 2 * x.pml_size + i;
              holding.places.push_back(ends.slot(static_cast<int>(position)));
            }
            return std::vector{holding};
          }};
}

Holding point_holding(const std::vector<Index>& positions, const Slab& slab, void* memory) {
  const auto before = [&](Index row) -> Index {
    const Index start = row * slab.traits().points[0];
    return std::ranges::count_if(positions, [&](Index position) { return position < start; });
  };
  return {memory, {before(slab.rows().begin), before(slab.rows().end)}};
}

std::vector<Holding> sensor_holdings(const Problem& problem, const Slab& slab, void* memory,
                                     std::size_t bytes) {
  if (problem.sensors.cuboids.empty()) return {point_holding(problem.sensors.points, slab, memory)};
  std::vector<Holding> runs;
  auto* next = static_cast<std::byte*>(memory);
  for (const Index number : slab.sensor_numbers()) {
    if (runs.empty() || runs.back().records.end != number) runs.push_back({next, {number, number}});
    ++runs.back().records.end;
    next += bytes;
  }
  return runs;
}

}  // namespace sonotile::core

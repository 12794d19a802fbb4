#include "models/elastic/saved_state.hpp"

#include <numeric>

#include "base/text.hpp"
#include "models/common/saved_wave.hpp"
#include "models/elastic/layout.hpp"
#include "models/elastic/slab.hpp"

namespace sonotile::core::elastic {
namespace {

const View& own_view(const core::Slab& slab) { return dynamic_cast<const Slab&>(slab).view(); }

SavedArray sum_of(const std::string& name, const Grid& grid, Quantity quantity) {
  return {{name, field_shape(grid)}, [quantity](const core::Slab& slab) {
            const SlabShape& shape = slab.traits();
            Bin* const field = slab.view().work[own_view(slab).component(quantity).field];
            std::vector<int> places(shape.points[0]);
            std::iota(places.begin(), places.end(), 0);
            std::vector<Holding> runs;
            const Index run = slab.evenly_spaced_rows();
            for (Index row = slab.rows().begin; row < slab.rows().end; row += run) {
              runs.push_back({field + shape.bins_before(row - slab.rows().begin),
                              {row, row + run},
                              2 * Index{shape.pitch},
                              places});
            }
            return runs;
          }};
}

SavedArray whole_grid_extremes(const Grid& grid, Result result) {
  return {{name_of(result), field_shape(grid)},
          [result](const core::Slab& slab) {
            const View& view = own_view(slab);
            float* const* fields = result.measure == Measure::max_all ? view.max_all : view.min_all;
            return std::vector<Holding>{{fields[ordinal(result.quantity)], slab.rows()}};
          },
          true};
}

SavedArray running_summary(const Problem& problem, Result result) {
  const bool sums = result.measure == Measure::rms;
  return {{sums ? name_of({result.quantity}) + "_sum_of_squares" : name_of(result),
           {problem.sensors.size(), 1},
           sums},
          [&problem, result, sums](const core::Slab& slab) {
            const ChannelView& channel = own_view(slab).channels[ordinal(result.quantity)];
            if (sums) return sensor_holdings(problem, slab, channel.sum_of_squares, sizeof(double));
            return sensor_holdings(problem, slab,
                                   result.measure == Measure::max ? channel.max : channel.min,
                                   sizeof(float));
          }};
}

SavedArray rest_of(const Source& source) {
  return {{formatted("state_{}_rest", name_of(source.kind)), {source.points.size(), 1}},
          [&source](const core::Slab& slab) {
            float* const rest = own_view(slab).sources[ordinal(source.kind)].rest;
            return point_holdings(dynamic_cast<const Slab&>(slab).source_places(source.kind), rest,
                                  sizeof(float));
          }};
}

}  // namespace

std::vector<SavedArray> saved_arrays(const Problem& problem, const Recording& recording) {
  const Grid& grid = problem.grid;
  std::vector<SavedArray> arrays;
  for (const Quantity quantity : components_of(grid)) {
    const std::string name = "state_" + name_of({quantity});
    arrays.push_back(sum_of(name, grid, quantity));
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      if (!has_part(quantity, axis) || grid.axes.at(axis).pml_size == 0) continue;
      arrays.push_back(saved_layers(
          formatted("{}_{}", name, "xyz"[axis]), grid, axis,
          [=](const core::Slab& slab) { return own_view(slab).component(quantity).parts[axis]; }));
    }
  }
  for (const Source& source : problem.sources) {
    if (holds_a_part(problem, source)) arrays.push_back(rest_of(source));
  }
  for (const Result result : accumulated_results(grid, recording))
    arrays.push_back(whole_grid_extremes(grid, result));
  for (const Result result : summary_results(grid, recording))
    arrays.push_back(running_summary(problem, result));
  return arrays;
}

}  // namespace sonotile::core::elastic

#include <algorithm>

#include "c/exchange_handles.hpp"
#include "ferry/grid.hpp"

using namespace ferry;
using namespace ferry::c;

static_assert(FERRY_NO_PEER == no_peer && FERRY_AXIS_LIMIT == Grid::axis_limit);

struct ferry_grid {
  Grid grid;
};

namespace {

std::vector<Block> blocks_of(const ferry_subarray* first, int count) {
  std::vector<Block> blocks;
  for (const ferry_subarray& s : array(first, count, "an array of subarrays")) {
    if (s.peer == FERRY_NO_PEER) continue;
    if (s.axes < 0 || s.axes > FERRY_AXIS_LIMIT) {
      fail(Failure::invalid_argument, "a subarray has 0 to ", Grid::axis_limit, " axes, not ",
           s.axes);
    }
    const auto list = [&](const size_t* values) { return std::vector(values, values + s.axes); };
    blocks.push_back(subarray(
        s.peer, s.data, {s.element_bytes, list(s.extents), list(s.start), list(s.size)}, s.tag));
  }
  return blocks;
}

std::vector<void*> buffers_of(void* const* first, int count) {
  const auto buffers = array(first, count, "an array of buffers");
  return {buffers.begin(), buffers.end()};
}

}  // namespace

ferry_status ferry_exchange_create_subarrays(const ferry_fabric* fabric,
                                             const ferry_subarray_plan* plans,
                                             ferry_exchange** exchange) {
  return create(exchange, [&] {
    const auto converted = one_each(fabric, plans, [](const ferry_subarray_plan& plan) {
      return Plan{stream_of(plan.stream), blocks_of(plan.sends, plan.send_count),
                  blocks_of(plan.receives, plan.receive_count),
                  buffers_of(plan.buffers, plan.buffer_count)};
    });
    return new ferry_exchange(fabric->fabric, converted);
  });
}

ferry_status ferry_grid_create(const ferry_axis* axes, int count, int endpoints, int options,
                               ferry_grid** grid) {
  return create(grid, [&] {
    if ((options & ~(FERRY_CORNERS | FERRY_LAST_AXIS_FIRST)) != 0) {
      fail(Failure::invalid_argument, "a grid has no options ", options);
    }
    std::vector<Axis> converted;
    for (const ferry_axis& axis : array(axes, count, "the array of axes")) {
      converted.push_back({axis.points, axis.ranks, axis.halo, axis.periodic != 0});
    }
    return new ferry_grid{
        Grid(converted, endpoints,
             {(options & FERRY_CORNERS) != 0, (options & FERRY_LAST_AXIS_FIRST) != 0})};
  });
}

void ferry_grid_destroy(ferry_grid* grid) { delete grid; }

ferry_status ferry_grid_subdomain(const ferry_grid* grid, int endpoint,
                                  ferry_subdomain* subdomain) {
  return guarded([&] {
    const Subdomain part = need(grid, "the grid").grid.subdomain(endpoint);
    ferry_subdomain& result = need(subdomain, "the place for the subdomain") = {};
    result.elements = part.elements();
    result.axes = static_cast<int>(part.size.size());
    std::ranges::transform(grid->grid.axes(), result.ranks, &Axis::ranks);
    std::ranges::copy(part.position, result.position);
    std::ranges::copy(part.first, result.first);
    std::ranges::copy(part.size, result.size);
    std::ranges::copy(part.extents, result.extents);
  });
}

ferry_status ferry_grid_neighbour(const ferry_grid* grid, int endpoint, int axis, int steps,
                                  int* neighbour) {
  return guarded([&] {
    need(neighbour, "the place for the neighbour") =
        need(grid, "the grid").grid.neighbour(endpoint, axis, steps);
  });
}

ferry_status ferry_halo_create(const ferry_fabric* fabric, const ferry_grid* grid,
                               size_t element_bytes, const ferry_halo_plan* plans,
                               ferry_exchange** exchange) {
  return create(exchange, [&] {
    int endpoint = ferry_fabric_first_local(fabric);
    const auto converted = one_each(fabric, plans, [&](const ferry_halo_plan& plan) {
      return need(grid, "the grid")
          .grid.halo(endpoint++, stream_of(plan.stream), element_bytes,
                     buffers_of(plan.arrays, plan.array_count));
    });
    return new ferry_exchange(fabric->fabric, converted);
  });
}

#include "hardware/split_choice.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace sonotile::core {
namespace {

Index product(const std::array<int, 2>& blocks) { return Index{blocks[0]} * blocks[1]; }

}  // namespace

Decomposition shape_for(const HardwareOptions& request, const Grid& grid, int slabs,
                        int node_slabs) {
  const int overlap = request.overlap_planes();
  if (overlap == 0) return {slabs};
  if (request.blocks && product(*request.blocks) == slabs)
    return {slabs, overlap, request.blocks->front()};
  return fastest_shape(grid, slabs, overlap, node_slabs);
}

Decomposition checked_shape_for(const HardwareOptions& request, const Grid& grid, int slabs,
                                int node_slabs) {
  if (const auto& blocks = request.blocks; blocks && product(*blocks) != slabs) {
    throw Error("{} makes {}, but the run has {}; give it that many {}, {} or ranks",
                setting("blocks", formatted("{}x{}", blocks->front(), blocks->back())),
                counted(product(*blocks), "block"), counted(slabs, "slab"), setting("gpus"),
                setting("slabs"));
  }
  const Decomposition shape = shape_for(request, grid, slabs, node_slabs);
  check_decomposition(shape, grid);
  return shape;
}

EarlySending early_sending_of(const HardwareOptions& request) {
  if (request.send_early == "auto") return EarlySending::where_faster;
  if (request.send_early == "on") return EarlySending::wherever_possible;
  if (request.send_early == "off") return EarlySending::nowhere;
  throw Error("{} is '{}'; it must be auto, on or off", setting("send_early"), request.send_early);
}

std::string split_terms(const HardwareOptions& request) {
  return formatted("{} {} {}", request.overlap_planes(),
                   request.blocks.value_or(std::array{0, 0}).front(), request.send_early);
}

}  // namespace sonotile::core

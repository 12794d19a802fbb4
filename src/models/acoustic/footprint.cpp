#include "models/acoustic/footprint.hpp"

#include <algorithm>

#include "models/acoustic/kernels/energy_work.hpp"
#include "models/acoustic/layout.hpp"
#include "models/acoustic/medium.hpp"
#include "models/acoustic/settling.hpp"
#include "models/common/wave_sizes.hpp"

namespace sonotile::core::acoustic {
namespace {

/// Bytes are counted in doubles, since a file may claim a grid whose bytes overflow.
double real(Index count) { return static_cast<double>(count); }

}  // namespace

Index map_bytes(const Traits& traits, const View& slab) {
  return slab.points * (Index{sizeof(float)} * std::ranges::count(traits.maps, MapKind::field) +
                        (slab.segments != nullptr ? 1 : 0));
}

Footprint footprint_of(const Problem& problem, const Recording& recording,
                       const Decomposition& decomposition, const Preferences& preferences,
                       bool by_messages) {
  const Grid& grid = problem.grid;
  const Block block = largest_block(grid, decomposition);
  const Index rows = block.row_count();
  const Traits traits = traits_of(problem, recording, block, preferences);
  SlabExtent extent = extent_of_block(grid, traits, block);
  extent.sensors = ceil_div<Index>(sampled_sensors(problem, recording), decomposition.slabs);
  View view;
  ArrayList arrays(extent);
  list_arrays(problem, recording, view, arrays);

  double bytes = arrays.bytes();
  for (const Source& source : problem.sources) {
    bytes += sizeof(Index) * real(rows) + sizeof(int) * real(source.points.size());
  }
  bytes += transducer_bytes(problem, recording, preferences, decomposition.slabs);

  const double watches = sizeof(EnergyReading) * real(energy_work::reading_count(extent.points)) +
                         real(witness_bytes(recording));
  double maps = varying_coefficients(problem) * sizeof(float) * real(extent.points);
  for (int axis = 0; maps > 0 && axis < grid.dimensions(); ++axis) {
    maps += sizeof(float) * real(traits.face_points(axis, static_cast<int>(rows)));
  }
  return Footprint::between(bytes, bytes + watches + maps)
      .plus(engine_footprint(grid, traits, decomposition, by_messages));
}

}  // namespace sonotile::core::acoustic

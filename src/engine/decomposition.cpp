#include "engine/decomposition.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/fft/plan.hpp"
#include "engine/layout.hpp"

namespace sonotile::core {
namespace {

/// A cache line on the GPU, and a whole number of vectors on every CPU.
constexpr Index column_unit = 16;

/// The same on every slab: as many as leave messages that are worth their latency.
Index part_count(const Decomposition& decomposition, const Grid& grid, Index plane_columns) {
  constexpr Index least_bins = 4096;
  const Index slabs = decomposition.slabs;
  const Index message = decomposition.local() ? plane_columns * decomposition.overlap
                                              : plane_columns / slabs * (plane_count(grid) / slabs);
  // More parts need smaller buffers, but each costs a message to every peer.
  const Index most = decomposition.local() ? 4 : std::clamp<Index>(64 / slabs, 4, 16);
  return std::clamp<Index>(message / least_bins, 1, most);
}

void add_places(PencilPlan& plan, bool borrowed, Range planes) {
  for (Index plane = planes.begin; plane < planes.end; ++plane) {
    plan.line.push_back({borrowed, plane});
  }
}

void plan_global(PencilPlan& plan, const Decomposition& decomposition, const Grid& grid,
                 Index plane_columns, int slab) {
  const Range own{0, planes_of(decomposition, grid, slab).size()};
  Index borrowed = 0;
  for (int peer = 0; peer < decomposition.slabs; ++peer) {
    if (peer == slab) {
      add_places(plan, false, own);
      continue;
    }
    const Index planes = planes_of(decomposition, grid, peer).size();
    plan.incoming.push_back({peer, planes});
    add_places(plan, true, {borrowed, borrowed + planes});
    borrowed += planes;
    const Range columns = columns_of(decomposition, plane_columns, peer);
    for (Index part = 0; part < std::ssize(plan.parts); ++part) {
      plan.parts[part].outgoing.push_back(
          {peer, own, share_of(columns, part, std::ssize(plan.parts), column_unit)});
    }
  }
  plan.kept = {0, plane_count(grid)};
}

void plan_local(PencilPlan& plan, const Decomposition& decomposition, const Grid& grid, int slab) {
  const Index planes = planes_of(decomposition, grid, slab).size();
  const Index overlap = decomposition.overlap;
  const int below = (slab + decomposition.slabs - 1) % decomposition.slabs;
  const int above = (slab + 1) % decomposition.slabs;
  // With two slabs the neighbours are the same one, and this order tells its messages apart.
  for (PencilPlan::Part& part : plan.parts) {
    part.outgoing = {{above, {planes - overlap, planes}, part.columns},
                     {below, {0, overlap}, part.columns}};
  }
  plan.incoming = {{below, overlap}, {above, overlap}};
  add_places(plan, true, {0, overlap});
  add_places(plan, false, {0, planes});
  add_places(plan, true, {overlap, 2 * overlap});
  plan.kept = {overlap, overlap + planes};

  const std::vector<float> rise = bell(decomposition.overlap);
  plan.taper = rise;
  plan.taper.insert(plan.taper.end(), planes, 1);
  plan.taper.insert(plan.taper.end(), rise.rbegin(), rise.rend());
  // Zeros between the two tails bring the line to a length that factors well.
  while (plan.line.size() % 2 != 0 ||
         fft::largest_prime_factor(static_cast<int>(plan.line.size())) > 7) {
    plan.line.push_back({true, 0});
    plan.taper.push_back(0);
  }
}

}  // namespace

void check_decomposition(const Decomposition& decomposition, const Grid& grid) {
  const Index planes = plane_count(grid);
  const char* size = grid.dimensions() == 3 ? "Nz" : "Ny";
  if (grid.axisymmetric() && decomposition.slabs > 1) {
    throw Error("an axisymmetric run takes one slab, and this has {}; drop {}, and use one rank",
                decomposition.slabs, setting("slabs"));
  }
  if (decomposition.slabs > planes) {
    throw Error("{} slabs are more than the {} planes of {}; use fewer {}, {} or ranks",
                decomposition.slabs, planes, size, setting("slabs"), setting("gpus"));
  }
  const Index thinnest = planes / decomposition.slabs;
  if (decomposition.local() && thinnest < decomposition.overlap) {
    throw Error(
        "{} is more than a slab's {} planes ({} = {} in {} slabs); use {} or less, at most {} "
        "slabs, or {}",
        setting("overlap", std::to_string(decomposition.overlap)), thinnest, size, planes,
        decomposition.slabs, setting("overlap", std::to_string(thinnest)),
        std::max<Index>(1, planes / decomposition.overlap), setting("decomposition", "exact"));
  }
}

int most_slabs(const Grid& grid, int overlap) {
  const Index slabs = grid.axisymmetric() ? 1 : plane_count(grid) / std::max(1, overlap);
  return static_cast<int>(std::clamp<Index>(slabs, 1, 1 << 20));
}

Range share_of(Range whole, Index part, Index parts, Index unit) {
  const Index units = ceil_div(whole.size(), unit);
  const auto bound = [&](Index i) {
    return std::min(whole.end, whole.begin + units * i / parts * unit);
  };
  return {bound(part), bound(part + 1)};
}

Range planes_of(const Decomposition& decomposition, const Grid& grid, int slab) {
  return share_of({0, plane_count(grid)}, slab, decomposition.slabs);
}

Range columns_of(const Decomposition& decomposition, Index plane_columns, int slab) {
  const Range all{0, plane_columns};
  return decomposition.local() ? all : share_of(all, slab, decomposition.slabs, column_unit);
}

std::vector<float> bell(int overlap) {
  // An error function, off centre. A derivative weighs a plane by the inverse square of its
  // distance, so the bell must be flat at the slab and may end in a step at the far side. The
  // constants gave the least error on smooth and sharp sources at overlaps of 4 to 16.
  const double root = std::sqrt(overlap);
  const double at_slab = 1.0 + 0.5 * root;
  const double per_plane = 1.3 / root;
  std::vector<float> rise(overlap);
  for (int i = 0; i < overlap; ++i) {
    rise[i] = static_cast<float>(std::erfc(per_plane * (overlap - 1 - i) - at_slab) / 2);
  }
  return rise;
}

Index PencilPlan::buffers() const { return std::min<Index>(3, std::ssize(parts)); }

Index PencilPlan::buffer_bins() const {
  Index planes = 0;
  for (const IncomingPlanes& block : incoming) planes += block.planes;
  Index columns = 0;
  for (const Part& part : parts) columns = std::max(columns, part.columns.size());
  return planes * columns;
}

Index PencilPlan::outgoing_bins() const {
  Index most = 0;
  for (const Part& part : parts) {
    Index bins = 0;
    for (const OutgoingBlock& block : part.outgoing)
      bins += block.planes.size() * block.columns.size();
    most = std::max(most, bins);
  }
  return most;
}

PencilPlan plan_pencils(const Decomposition& decomposition, const Grid& grid, Index plane_columns,
                        int slab) {
  PencilPlan plan;
  const Index parts = part_count(decomposition, grid, plane_columns);
  const Range columns = columns_of(decomposition, plane_columns, slab);
  for (Index part = 0; part < parts; ++part) {
    plan.parts.push_back({share_of(columns, part, parts, column_unit), {}});
  }
  if (decomposition.local()) {
    plan_local(plan, decomposition, grid, slab);
  } else {
    plan_global(plan, decomposition, grid, plane_columns, slab);
  }
  return plan;
}

}  // namespace sonotile::core

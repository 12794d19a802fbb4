#pragma once

#include "engine/backend.hpp"
#include "engine/block.hpp"
#include "models/acoustic/kernels/view.hpp"
#include "models/common/streams.hpp"

namespace sonotile::core::acoustic {

/// A slab's coefficients in the memory of a back end.
struct SlabMedium {
  std::array<MapKind, coefficient_count> kinds{};
  std::array<Map, coefficient_count> maps;
  const unsigned char* segments = nullptr;
  RowOrder order;
  /// See Features::derives_steps.
  bool derives_steps = false;
  std::array<const float*, 3> faces{};
};

/// How many fields the coefficients may take.
[[nodiscard]] int varying_coefficients(const Problem& problem);

/// Whether the staggered densities are the means of neighbouring densities, so that they need not
/// be stored. Writers differ on the grid's last faces, which do not count. It reads those fields.
[[nodiscard]] bool staggers_by_means(const Problem& problem, ProblemData& data);

/// Puts the coefficients of a block on a back end, each in the smallest form that holds it
/// exactly.
[[nodiscard]] SlabMedium load_medium(const Problem& problem, ProblemData& data, Backend& backend,
                                     const Block& block);

/// The traits that load_medium will probably arrive at, judged by one piece from the middle of the
/// rows. Nothing if such a piece would be dear to read.
[[nodiscard]] std::optional<Traits> foresee_medium(const Problem& problem, ProblemData& data,
                                                   Traits traits, Range rows);

}  // namespace sonotile::core::acoustic

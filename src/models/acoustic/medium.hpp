#pragma once

#include "engine/backend.hpp"
#include "models/acoustic/kernels/view.hpp"
#include "models/common/streams.hpp"

namespace sonotile::core::acoustic {

/// A slab's coefficients in the memory of a back end.
struct SlabMedium {
  std::array<MapKind, coefficient_count> kinds{};
  std::array<Map, coefficient_count> maps;
  const unsigned char* segments = nullptr;
};

/// How many of the coefficients in use may differ from point to point.
[[nodiscard]] int varying_coefficients(const Problem& problem);

/// Puts the coefficients of some rows on a back end, each in the smallest form that holds it
/// exactly.
[[nodiscard]] SlabMedium load_medium(const Problem& problem, ProblemData& data, Backend& backend,
                                     Range rows);

/// The traits that load_medium will probably arrive at, judged by one piece from the middle of the
/// rows. Nothing if the load will be short, or if such a piece would be dear to read.
[[nodiscard]] std::optional<Traits> foresee_medium(const Problem& problem, ProblemData& data,
                                                   Traits traits, Range rows);

}  // namespace sonotile::core::acoustic

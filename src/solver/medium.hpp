#pragma once

#include "model/streams.hpp"
#include "solver/backend.hpp"
#include "support/thread_pool.hpp"

namespace sonotile::core {

/// How many rows of a field pass through the host at a time.
[[nodiscard]] Index rows_per_piece(const Grid& grid);

/// How many of the coefficients in use may differ from point to point.
[[nodiscard]] int varying_coefficients(const Problem& problem);

/// Puts a slab's coefficients on its back end, each in the smallest form that holds it exactly,
/// and its initial pressure in the place of the density.
void load_medium(const Problem& problem, ProblemData& data, ThreadPool& pool, Backend& backend,
                 SlabTraits& traits, SlabView& slab);

/// The traits that load_medium will probably arrive at, judged by one piece from the middle of the
/// rows. Nothing if the load will be short, or if such a piece would be dear to read.
[[nodiscard]] std::optional<SlabTraits> foresee_medium(const Problem& problem, ProblemData& data,
                                                       SlabTraits traits, Range rows);

}  // namespace sonotile::core

#pragma once

#include "model/problem.hpp"
#include "physics/operators.hpp"
#include "solver/backend.hpp"

// The spectral tables, put on a back end.

namespace sonotile::core {

[[nodiscard]] FactorTables upload_factors(Backend& backend, const physics::Spectrum& line);

/// A view of lines of `length`, all of which are kept, that lacks its columns and planes.
[[nodiscard]] PencilView upload_line_tables(Backend& backend, const Problem& problem, Index length,
                                            bool twisted = false);

void set_columns(PencilView& view, Backend& backend, const Problem& problem, int pitch,
                 Range columns);

}  // namespace sonotile::core

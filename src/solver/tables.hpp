#pragma once

#include "model/problem.hpp"
#include "solver/backend.hpp"

// The spectral tables, put on a back end.

namespace sonotile {

[[nodiscard]] FactorTables upload_factors(Backend& backend, Index points, double spacing);

/// A view of some columns of a plane, as lines of `length`, that lacks only its planes.
[[nodiscard]] PencilView upload_pencil_tables(Backend& backend, const Problem& problem, int pitch,
                                              Range columns, Index length);

}  // namespace sonotile

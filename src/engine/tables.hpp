#pragma once

#include "engine/layout.hpp"
#include "engine/spectrum.hpp"

// The spectral tables, put on a back end.

namespace sonotile::core {

[[nodiscard]] FactorTables upload_factors(Backend& backend, const Spectrum& line);

/// A view of lines of `length`, all of which are kept, that lacks its columns and planes.
[[nodiscard]] PencilView upload_line_tables(Backend& backend, const Grid& grid,
                                            double wavenumber_scale, Index length,
                                            bool twisted = false);

void set_columns(PencilView& view, Backend& backend, const Grid& grid, double wavenumber_scale,
                 const SlabShape& shape, Range columns);

}  // namespace sonotile::core

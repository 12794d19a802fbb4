#pragma once

#include "engine/slab.hpp"

// The spectral tables, put on a back end.

namespace sonotile::core {

[[nodiscard]] FactorTables upload_factors(Backend& backend, const Spectrum& line);

/// A view of lines of `length`, all of which are kept, that lacks its columns and planes.
[[nodiscard]] PencilView upload_line_tables(const Slab& slab, const Grid& grid,
                                            double wavenumber_scale, Index length,
                                            bool twisted = false);

void set_columns(PencilView& view, const Slab& slab, const Grid& grid, double wavenumber_scale,
                 Range columns);

}  // namespace sonotile::core

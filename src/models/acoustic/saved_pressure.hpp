#pragma once

#include <cstdint>

#include "engine/saved_array.hpp"
#include "engine/slab.hpp"

// Between steps the pressure exists only as a spectrum, whose basis depends on the split.

namespace sonotile::core::acoustic {

enum class PressureForm : std::uint8_t {
  /// As slabs of whole planes hold it.
  plane_spectra,
  /// Transformed along x alone. Each block has a basis of its own along y, so blocks save this.
  row_spectra,
};

[[nodiscard]] PressureForm pressure_form_of(const core::Slab& slab);
[[nodiscard]] SavedArray saved_pressure(const Grid& grid, PressureForm form);

/// Whether restoring the array is enough. Otherwise convert_pressure must follow.
[[nodiscard]] bool takes_as_saved(const core::Slab& slab, PressureForm form);
/// Gives the slab its pressure from a file that has it in another basis.
void convert_pressure(const Grid& grid, const core::Slab& slab, PressureForm form,
                      const RecordReader& read);

}  // namespace sonotile::core::acoustic

#pragma once

#include "base/extremes.hpp"
#include "models/heat/domain.hpp"
#include "models/heat/kernels/view.hpp"

namespace sonotile::core::heat {

/// The extremes of a medium's coefficients, which decide its references and its stability.
struct Survey {
  std::array<Extremes, coefficient_count> coefficients;
  /// The mobility times the conductivity, in m^2/s.
  Extremes diffusivity;

  [[nodiscard]] const Extremes& of(Coefficient which) const {
    return coefficients.at(ordinal(which));
  }
  void include(const Survey& other);
};

/// The coefficients of some rows, on their back end.
struct SlabMedium {
  Features features;
  std::array<Map, map_count> maps;
  const unsigned char* segments = nullptr;
  Survey survey;
};

/// Whether a coefficient is made from a field.
[[nodiscard]] bool varies(const Problem& problem, Coefficient which);
/// Whether each axis has a field of conductivities, which lie on the faces between cells.
[[nodiscard]] bool varies_by_axis(const Problem& problem);

/// Of values in a back end's memory. One that is not finite comes back as the lowest.
[[nodiscard]] Extremes extremes_of(Backend& backend, const float* values, Index count);

/// These throw an Error if a coefficient is beyond the range of float32.
[[nodiscard]] SlabMedium load_medium(const MapLoader& loader);
/// Reads the medium in pieces, and keeps none.
[[nodiscard]] Survey survey_medium(const Problem& problem, const Fields& fields, Backend& backend);

}  // namespace sonotile::core::heat

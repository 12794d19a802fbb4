#pragma once

#include <optional>
#include <string>

#include "base/extremes.hpp"
#include "models/acoustic/advice/stability.hpp"
#include "models/common/streams.hpp"

// k-Wave's absorption model follows its power law only while the loss in a wavelength is small.
// Beyond that, and soonest for a power near 1, the dispersion term changes the loss itself.

namespace sonotile::core::acoustic {

/// A plane wave, as shares of what `alpha_coeff` and `c0` state.
struct ModelledWave {
  double loss = 1;
  double speed = 1;
};

/// Solves the model's dispersion relation at a frequency in Hz. Empty if no wave travels.
[[nodiscard]] std::optional<ModelledWave> modelled_wave(const Medium& medium, Material material,
                                                        double frequency);

/// The error to give if the model's loss is more than a quarter off the stated one at a source's
/// frequency. It reads the input only if the medium's extremes leave that in doubt.
[[nodiscard]] std::optional<std::string> misstated_loss(const Problem& problem,
                                                        const MediumExtremes& medium,
                                                        ProblemData& data);
/// The error to give if that is so at one of these frequencies, in Hz.
[[nodiscard]] std::optional<std::string> misstated_loss(const Problem& problem,
                                                        const MediumExtremes& medium,
                                                        ProblemData& data,
                                                        const std::vector<double>& frequencies);

}  // namespace sonotile::core::acoustic

#pragma once

#include <vector>

#include "base/thread_pool.hpp"
#include "engine/backend.hpp"
#include "models/acoustic/kernels/view.hpp"
#include "models/common/recording.hpp"

// What a slab builds up over the sampled steps, and the results that it gives.

namespace sonotile::core::acoustic {

/// A value for each of the slab's sensors. `samples` is the number of sampled steps.
[[nodiscard]] std::vector<float> summarise(Result result, Index samples, Backend& backend,
                                           const View& slab);

/// The sums behind a result. Those of an amplitude and a phase are the real and imaginary parts.
[[nodiscard]] std::vector<float> sums_of(Result result, Backend& backend, const View& slab);

[[nodiscard]] std::vector<double> witness_sums(Backend& backend, const View& slab);

/// Turns the whole-grid tones from real and imaginary parts into amplitudes and phases.
void conclude_tones(Backend& backend, const View& slab, ThreadPool& pool);

/// At the sensors: for a maximum or a minimum, and for any other summary.
[[nodiscard]] float* running_extremes(Result result, const SensorView& sensors);
[[nodiscard]] double* running_sums(Result result, const SensorView& sensors);
/// For any whole-grid result but a final one.
[[nodiscard]] float* accumulated_field(Result result, const View& slab);

/// Where an amplitude or a phase lies among View::tone_parts.
[[nodiscard]] int tone_part(Result result);

}  // namespace sonotile::core::acoustic

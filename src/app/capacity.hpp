#pragma once

#include <functional>
#include <string>
#include <vector>

#include "solver/footprint.hpp"

// Whether a run fits, and on how many GPUs: pure functions.

namespace sonotile {

/// A slab's footprint when the grid is cut into so many.
using FootprintBySlabs = std::function<Footprint(int slabs)>;

/// The fewest GPUs of `bytes` each, with a slab each, that hold the run whatever its medium turns
/// out to be. 0 if even `most_gpus` do not.
[[nodiscard]] int gpus_needed(const FootprintBySlabs& footprint, Index bytes, int most_gpus);

/// For `share` such slabs, as in "1.5 GiB to 2 GiB".
[[nodiscard]] std::string describe_need(const Footprint& footprint, int share);

/// Throws an Error with what is needed, what there is and how many GPUs would do, unless `share`
/// of the `slabs` may fit in a GPU's `bytes`.
void check_gpu_capacity(const FootprintBySlabs& footprint, int slabs, int share, Index bytes,
                        int most_gpus, const std::string& gpu);

void check_host_capacity(const Footprint& footprint, int share, Index bytes);

/// What this process could get without swapping, within its control group's limit.
[[nodiscard]] Index available_host_memory(const std::string& root = "");

}  // namespace sonotile

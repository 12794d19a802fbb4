#pragma once

#include <functional>
#include <string>

#include "engine/footprint.hpp"
#include "hardware/host_limits.hpp"

// Whether a run fits, and on how many GPUs: pure functions.

namespace sonotile::core {

/// A slab's footprint when the grid is cut into so many.
using FootprintBySlabs = std::function<Footprint(int slabs)>;

/// The next number of GPUs to consider. Beyond 64 it skips some, so that a search ends soon.
[[nodiscard]] inline int next_gpu_count(int gpus) { return gpus + 1 + gpus / 64; }

/// The fewest GPUs of `bytes` each, with a slab each, that hold the run whatever its medium turns
/// out to be. 0 if even `most_gpus` do not.
[[nodiscard]] int gpus_needed(const FootprintBySlabs& footprint, Index bytes, int most_gpus);

/// As in "1.5 GiB to 2 GiB".
[[nodiscard]] std::string describe_need(const Footprint& footprint);

/// Throws an Error with what is needed, what there is and how many GPUs would do, unless `share`
/// of the `slabs` may fit in a GPU's `bytes`.
void check_gpu_capacity(const FootprintBySlabs& footprint, int slabs, int share, Index bytes,
                        int most_gpus, const std::string& gpu);

/// Throws an Error unless what a node's processes need may fit in its `bytes`.
void check_host_capacity(const Footprint& need, Index bytes);

/// Throws an Error unless one process may map `need` more bytes.
void check_address_space(Index need, const std::optional<AddressSpace>& available);

}  // namespace sonotile::core

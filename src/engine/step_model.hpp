#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/decomposition.hpp"
#include "engine/stage.hpp"

// A model of the time that a step takes on GPUs: pure functions. docs/multi-gpu.md has its terms.

namespace sonotile::core {

/// In bytes a second. The defaults are a measured H100, and assumed NVLink and 400 Gb/s InfiniBand.
struct Rates {
  /// Of a copy within a GPU, with reads and writes both counted.
  double memory = 3010e9;
  /// Out of each GPU, to others of its node and to other nodes.
  double near = 370e9;
  double far = 45e9;
  /// The slabs on a node, each with a GPU of its own.
  int node_slabs = 8;
};

/// The spectra that go into a pencil stage, and that come out.
struct PencilLoad {
  int inputs;
  int outputs;
};

/// Those of a step, in order. A plane stage follows each.
using StepLoad = std::vector<PencilLoad>;

[[nodiscard]] StepLoad load_of(std::span<const Stage> step);

/// In seconds, on the slowest slab. `groups` is that of plane_groups.hpp.
[[nodiscard]] double predict_step(const Grid& grid, const Decomposition& decomposition, int groups,
                                  const StepLoad& load, const Rates& rates);

/// The shape with the least predicted time. It takes the default rates and a typical load, so that
/// the same launch always gives the same results. With no possible shape, it cuts along z alone.
[[nodiscard]] Decomposition fastest_shape(const Grid& grid, int slabs, int overlap, int node_slabs);

/// What to tell the user, if the split is predicted to be slower than one GPU.
[[nodiscard]] std::optional<std::string> advice_on_split(const Grid& grid,
                                                         const Decomposition& decomposition,
                                                         int groups, const StepLoad& load,
                                                         const Rates& rates);

}  // namespace sonotile::core

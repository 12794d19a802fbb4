#pragma once

#include <functional>
#include <vector>

#include "io/checkpoint_file.hpp"
#include "solver/slab.hpp"

// The state between two steps, as arrays that depend on neither the back end nor the split, and
// where a slab keeps its share of each.

namespace sonotile::core {

/// Consecutive records of an array in a back end's memory.
struct Holding {
  void* memory = nullptr;
  Range records;
  /// Unless memory is laid out as the file is: the floats that a record takes there, and the place
  /// among them of each float of the file's record.
  Index stride = 0;
  std::vector<int> places;
};

struct StateArray {
  StoredArray stored;
  std::function<std::vector<Holding>(const Slab&)> holdings;
  /// Whether it is a whole field that lies in memory as it does in the file.
  bool direct = false;
  /// Whether it serves the steady-state results, and so is 0 until their window begins.
  bool steady = false;
};

/// Leaves out empty arrays. The result refers to `problem`.
[[nodiscard]] std::vector<StateArray> state_arrays(const Problem& problem,
                                                   const Recording& recording);

/// Copy `records` of the holding, which `bytes` has in the file's layout.
void download(Backend& backend, const Holding& holding, Range records, std::span<std::byte> bytes);
void upload(Backend& backend, const Holding& holding, Range records,
            std::span<const std::byte> bytes);

}  // namespace sonotile::core

#pragma once

#include <string>
#include <vector>

#include "io/input_contents.hpp"
#include "models/common/problem.hpp"

namespace sonotile::core {

struct ValidInput {
  Problem problem;
  /// For each transducer point, the position in the signal that it plays at step 0.
  std::vector<Index> transducer_offsets;
};

/// Applies every rule of k-Wave's input format, short of the values in fields and signals.
/// Throws an Error that names the dataset, what it holds and what would be right.
[[nodiscard]] ValidInput validate_input(const InputContents& contents);

/// As in "ux_source_input".
[[nodiscard]] std::string signal_dataset(SourceKind kind);

}  // namespace sonotile::core

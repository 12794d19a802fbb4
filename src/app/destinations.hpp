#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"

namespace sonotile {

/// The output and its sidecar, as far as the options name them. Throws an Error if either would
/// take the place of the checkpoint, or of a file that must be kept.
[[nodiscard]] std::vector<std::string> checked_outputs(const Options& options);

}  // namespace sonotile

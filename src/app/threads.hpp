#pragma once

#include <optional>
#include <string>

#include "cli/options.hpp"

namespace sonotile::core {

/// -t, or else this rank's share of the node's processors, as far as it may use them.
[[nodiscard]] int thread_count(const Options& options, int ranks_on_node);

/// For a run on the CPU: says so if Open MPI has bound the ranks to half of the job's processors or
/// fewer, as it does unasked with one or two ranks.
[[nodiscard]] std::optional<std::string> binding_warning(const Options& options);

}  // namespace sonotile::core

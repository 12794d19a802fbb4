#pragma once

#include <cstdint>
#include <ferry/communicator.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"

namespace sonotile::core {

struct RankFiles {
  std::string input;
  std::string output;
};

enum class Launch : std::uint8_t { one_run, independent_runs };

/// What processes that were launched together are, by their files. Throws an Error if they are
/// neither, as when two different runs would write one output.
[[nodiscard]] Launch classify_launch(const std::vector<RankFiles>& files);

/// The processes that share this run: all of a launch, or this one alone.
[[nodiscard]] ferry::Communicator join_ranks(const Options& options);

/// For a run on the CPU: says so if Open MPI has bound the ranks to half of the job's processors or
/// fewer, as it does unasked with one or two ranks.
[[nodiscard]] std::optional<std::string> binding_warning(const Options& options);

}  // namespace sonotile::core

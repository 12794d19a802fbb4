#pragma once

#include <array>
#include <string>

#include "checkpoint/checksum.hpp"
#include "model/streams.hpp"

// What a checkpoint belongs to. These values are stored, so their definitions can never change.

namespace sonotile {

inline constexpr std::array input_parts{"grid", "medium", "sources", "sensors"};
/// One for each of `input_parts`.
using InputDigests = std::array<Checksum, input_parts.size()>;

/// Digests of the values that the run uses, and not of the file: k-Wave's wrappers write the input
/// anew for each leg. Reads one of `shares` shares of the bulk; all shares' results are to be
/// added.
[[nodiscard]] InputDigests digest_input(const Problem& problem, ProblemData& data, int share,
                                        int shares);

}  // namespace sonotile

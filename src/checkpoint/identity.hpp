#pragma once

#include <array>
#include <ferry/communicator.hpp>
#include <string>

#include "checkpoint/checksum.hpp"
#include "models/common/streams.hpp"

// What a checkpoint belongs to. These values are stored, so their definitions can never change.

namespace sonotile::core {

inline constexpr std::array input_parts{"grid", "medium", "sources", "sensors"};
/// As messages call it.
constexpr const char* describe_input_part(std::size_t part) {
  return part == 0 ? "grid, dt or PML" : input_parts.at(part);
}
/// One for each of `input_parts`.
using InputDigests = std::array<Checksum, input_parts.size()>;

/// Collective. Digests of the values that the run uses, and not of the file: k-Wave's wrappers
/// write the input anew for each leg. Each rank reads a share of the bulk.
[[nodiscard]] InputDigests digest_input(const Problem& problem, ProblemData& data,
                                        const ferry::Communicator& ranks);

/// Collective. Throws an Error unless all ranks' inputs have the same values. Ranks with equal
/// `file_stamps` read the same files; otherwise each reads all of its own copy.
void require_same_input(const Problem& problem, ProblemData& data, const std::string& file_stamps,
                        const ferry::Communicator& ranks);

}  // namespace sonotile::core

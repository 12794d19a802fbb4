#pragma once

#include <array>
#include <ferry/communicator.hpp>
#include <functional>
#include <string>

#include "checkpoint/checksum.hpp"
#include "models/common/streams.hpp"

// What a checkpoint belongs to. These values are stored, so their definitions can never change.

namespace sonotile::core {

inline constexpr std::array input_parts{"grid", "medium", "sources", "sensors"};
inline constexpr std::size_t medium_part = 1;
inline constexpr std::size_t sources_part = 2;
/// As messages call it.
constexpr const char* describe_input_part(std::size_t part) {
  return part == 0 ? "grid, dt or PML" : input_parts.at(part);
}
/// One for each of `input_parts`.
using InputDigests = std::array<Checksum, input_parts.size()>;

/// How the digests of one model's input are made.
struct InputDigester {
  /// Of all but the bulk.
  std::function<InputDigests()> description;
  /// Reads one of `shares` parts of the bulk, and adds its checksums.
  std::function<void(int share, int shares, InputDigests& digests)> add_bulk;
};

/// Of a k-Wave input. It refers to its arguments.
[[nodiscard]] InputDigester digester_of(const Problem& problem, ProblemData& data);

/// Collective. Digests of the values that the run uses, and not of the file: k-Wave's wrappers
/// write the input anew for each leg. Each rank reads a share of the bulk.
[[nodiscard]] InputDigests digest_input(const InputDigester& input,
                                        const ferry::Communicator& ranks);

/// Collective. Throws an Error unless all ranks' inputs have the same values. Ranks with equal
/// `file_stamps` read the same files; otherwise each reads all of its own copy.
void require_same_input(const InputDigester& input, const std::string& file_stamps,
                        const ferry::Communicator& ranks);

}  // namespace sonotile::core

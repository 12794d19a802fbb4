#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "models/common/kinds.hpp"

namespace sonotile::core {

using Checksum = std::uint64_t;

/// XXH3, 64 bits.
[[nodiscard]] Checksum hash_of(std::span<const std::byte> bytes, Checksum seed);

/// The sum of the records' hashes, each seeded with its record's number. So the checksums of an
/// array's parts add up to the same value however it is split.
[[nodiscard]] Checksum checksum_of(std::span<const std::byte> records, Index record_bytes,
                                   Index first_record);

}  // namespace sonotile::core

#include "checkpoint/checksum.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace sonotile::core {

Checksum hash_of(std::span<const std::byte> bytes, Checksum seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Checksum checksum_of(std::span<const std::byte> records, Index record_bytes, Index first_record) {
  Checksum sum = 0;
  for (Index number = first_record; !records.empty(); ++number) {
    sum += hash_of(records.first(record_bytes), number);
    records = records.subspan(record_bytes);
  }
  return sum;
}

}  // namespace sonotile::core

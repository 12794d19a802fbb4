#include "checkpoint/checksum.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace sonotile::core {

Checksum hash_of(std::span<const std::byte> bytes, Checksum seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Checksum hash_of_pieces(Checksum seed, const std::function<void(const PieceAdder& add)>& feed) {
  XXH3_state_t state{};
  XXH3_64bits_reset_withSeed(&state, seed);
  feed([&](std::span<const std::byte> piece) {
    XXH3_64bits_update(&state, piece.data(), piece.size());
  });
  return XXH3_64bits_digest(&state);
}

Checksum checksum_of(std::span<const std::byte> records, Index record_bytes, Index first_record) {
  Checksum sum = 0;
  for (Index number = first_record; !records.empty(); ++number) {
    sum += hash_of(records.first(record_bytes), number);
    records = records.subspan(record_bytes);
  }
  return sum;
}

void Digest::add_list(const PointList& points) {
  value_ = hash_of_pieces(value_, [&](const PieceAdder& add) {
    points.each_piece(
        [&](Index /*first*/, std::span<const Index> piece) { add(std::as_bytes(piece)); });
  });
}

}  // namespace sonotile::core

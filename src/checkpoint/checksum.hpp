#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/point_list.hpp"
#include "models/common/kinds.hpp"

namespace sonotile::core {

using Checksum = std::uint64_t;

/// XXH3, 64 bits.
[[nodiscard]] Checksum hash_of(std::span<const std::byte> bytes, Checksum seed);

using PieceAdder = std::function<void(std::span<const std::byte> piece)>;
/// hash_of() all the pieces that `feed` adds, one after another.
[[nodiscard]] Checksum hash_of_pieces(Checksum seed,
                                      const std::function<void(const PieceAdder& add)>& feed);

/// The sum of the records' hashes, each seeded with its record's number. So the checksums of an
/// array's parts add up to the same value however it is split.
[[nodiscard]] Checksum checksum_of(std::span<const std::byte> records, Index record_bytes,
                                   Index first_record);

/// Hashes a sequence. Scalars count as doubles, so that their types in memory are free to change.
class Digest {
 public:
  template <typename... Scalars>
  void add(Scalars... scalars) {
    add_list(std::vector<double>{static_cast<double>(scalars)...});
  }
  template <typename Value>
  void add_list(const std::vector<Value>& values) {
    value_ = hash_of(std::as_bytes(std::span(values)), value_);
  }
  /// The same as for a vector of its positions.
  void add_list(const PointList& points);
  [[nodiscard]] Checksum value() const { return value_; }

 private:
  Checksum value_ = 0;
};

}  // namespace sonotile::core

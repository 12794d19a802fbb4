#include "checkpoint/checksum.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace sonotile::core {
namespace {

// A checkpoint's long rows are hashed in pieces, and its format gives the hash of each whole row.
TEST(Checksum, PiecesHashAsTheWholeDoes) {
  std::vector<float> row(5000);
  std::iota(row.begin(), row.end(), 1.0F);
  const auto bytes = std::as_bytes(std::span(row));
  for (const Index number : {0, 7}) {
    const auto feed = [&](const PieceAdder& add) {
      add(bytes.first(4100));
      add(bytes.subspan(4100));
    };
    EXPECT_EQ(hash_of_pieces(number, feed), checksum_of(bytes, std::ssize(bytes), number));
  }
}

}  // namespace
}  // namespace sonotile::core

#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "io/filters.hpp"

namespace sonotile::core::hdf5 {

/// The chunks of a dataset that has filters, each checked as it is decoded.
class CompressedChunks {
 public:
  /// `dataset` must outlive this. The chunks that were decoded last are kept, up to `cache_bytes`
  /// of their stored type. Throws an Error if a chunk is far larger than the dataset.
  CompressedChunks(const Handle& dataset, Pipeline pipeline, Shape shape, Shape chunk,
                   Index cache_bytes, std::string failure);

  /// Whether read() serves. Otherwise HDF5 must read the values, after check_all().
  [[nodiscard]] bool decodable() const { return !packs_bits(pipeline_.front()); }
  /// Reads `piece`, which lies in one chunk, into its place in `values`, which is laid out as
  /// `whole`. False if the chunk was never written.
  [[nodiscard]] bool read(const Box& whole, const Box& piece, hid_t type, void* values);
  /// Throws an Error if any chunk is damaged, so that HDF5 can be trusted with them afterwards.
  void check_all() const;

 private:
  using Bytes = std::vector<unsigned char>;
  using Corner = std::vector<hsize_t>;

  [[nodiscard]] Corner corner_of(const Box& piece) const;
  /// Empty if the chunk was never written.
  [[nodiscard]] std::optional<Bytes> decode(const Corner& corner) const;
  [[nodiscard]] const Bytes* converted(const Corner& corner, hid_t type);

  const Handle& dataset_;
  Pipeline pipeline_;
  Shape shape_;
  Shape chunk_;
  std::string failure_;
  Handle stored_type_;
  /// Whether chunks that reach beyond the dataset were stored without the filters.
  bool plain_edges_ = false;
  std::size_t capacity_ = 1;
  std::map<std::pair<Corner, hid_t>, Bytes> cache_;
  std::deque<decltype(cache_)::iterator> oldest_first_;
};

}  // namespace sonotile::core::hdf5

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "io/compressed_chunks.hpp"
#include "io/hdf5.hpp"

namespace ferry {
class File;
}  // namespace ferry

namespace sonotile::core::hdf5 {

/// A numeric dataset of any rank, type and layout, read as a flat array. Its chunk cache suits
/// reading from first to last, and is freed with it.
class DatasetReader {
 public:
  DatasetReader(const Handle& file, const std::string& name);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Empty unless the dataset is chunked.
  [[nodiscard]] const Shape& chunk() const { return chunk_; }
  [[nodiscard]] const Handle& handle() const { return dataset_; }
  [[nodiscard]] Index element_bytes() const { return static_cast<Index>(H5Tget_size(type_.id())); }
  /// Null unless the dataset's chunks pass through filters.
  [[nodiscard]] CompressedChunks* compressed() const { return compressed_.get(); }
  /// The memory that reading all of it in order takes for its chunks.
  [[nodiscard]] Index buffer_bytes() const { return buffer_bytes_; }

  /// Fills `values` with the elements from `first` on.
  void read(Index first, std::span<float> values) const;
  /// Fills `values` with a block of the elements, seen as rows of `width`.
  void read_block(Index width, Range rows, Range columns, std::span<float> values) const;
  /// Where in the file the elements start, if they all lie there in order as this type.
  [[nodiscard]] std::optional<Index> offset_as(hid_t type) const;
  /// All elements, which must be whole numbers that their type holds exactly.
  [[nodiscard]] std::vector<Index> read_integers() const;
  void read_integers(Index first, std::span<Index> values) const;

 private:
  void read_run(Range elements, hid_t type, void* values) const;
  void read_box(const Box& box, hid_t type, void* values) const;
  void read_through_hdf5(const Box& whole, const Box& part, hid_t type, void* values) const;
  void read_whole_floats(Index first, std::span<Index> values) const;
  [[nodiscard]] std::optional<Index> consecutive_chunks_address() const;

  std::string name_;
  std::string failure_;
  Handle dataset_;
  Handle type_;
  Shape shape_;
  Shape chunk_;
  std::unique_ptr<CompressedChunks> compressed_;
  Index buffer_bytes_ = 0;
};

/// A new dataset with k-Wave's two type attributes, written as a flat array.
class DatasetWriter {
 public:
  enum class Type : std::uint8_t { real, long_real, integer };

  /// Level 0 gives a contiguous dataset whose place in the file is fixed at once.
  DatasetWriter(const Handle& parent, const std::string& name, Shape shape, Type type,
                int deflate_level, std::string failure);

  void write(Index first, std::span<const float> values);
  void write(Index first, std::span<const Index> values);
  /// Reads back what has been written.
  void read(Index first, std::span<float> values) const;
  /// Where in the file the elements start. Empty if they are compressed.
  [[nodiscard]] std::optional<Index> offset() const { return offset_; }
  /// Closes a dataset of floats that is not compressed, and from then on reaches its values through
  /// `file`, which must outlive it. HDF5 keeps about 11 KiB for each dataset that is open.
  void bypass_library(const ferry::File& file);
  /// For a dataset that was filled without this class.
  void mark_complete() { written_ = element_count(shape_); }
  [[nodiscard]] bool complete() const { return written_ >= element_count(shape_); }

 private:
  void write_run(Range elements, hid_t type, const void* values);
  [[nodiscard]] std::uint64_t place_of(Index element) const;

  std::string failure_;
  Shape shape_;
  Handle dataset_;
  Index written_ = 0;
  /// Null unless the library is bypassed.
  const ferry::File* file_ = nullptr;
  std::optional<Index> offset_;
};

}  // namespace sonotile::core::hdf5

#include "io/compressed_chunks.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace sonotile::core::hdf5 {
namespace {

/// Copies a box between two arrays of different shapes.
struct BoxCopy {
  Shape extents;
  /// In bytes, for each dimension.
  Shape from_strides;
  Shape to_strides;

  void run(std::size_t d, const unsigned char* from, unsigned char* to) const {
    if (d + 1 == extents.size()) {
      std::memcpy(to, from, extents[d] * to_strides[d]);
      return;
    }
    for (Index i = 0; i < extents[d]; ++i)
      run(d + 1, from + i * from_strides[d], to + i * to_strides[d]);
  }
};

Shape strides_of(Shape shape, Index stride) {
  for (std::size_t d = shape.size(); d-- > 0;) {
    const Index extent = std::exchange(shape[d], stride);
    stride *= extent;
  }
  return shape;
}

}  // namespace

CompressedChunks::CompressedChunks(const Handle& dataset, Pipeline pipeline, Shape shape,
                                   Shape chunk, Index cache_bytes, std::string failure)
    : dataset_(dataset),
      pipeline_(std::move(pipeline)),
      shape_(std::move(shape)),
      chunk_(std::move(chunk)),
      failure_(std::move(failure)),
      stored_type_(H5Dget_type(dataset.id()), failure_) {
  // A dataset that can grow may have chunks larger than itself, and they are decoded whole.
  constexpr Index harmless_elements = Index{1} << 21;
  const Index elements = element_count(chunk_);
  if (elements > UINT32_MAX ||
      (elements > harmless_elements && elements / 8 > element_count(shape_))) {
    throw Error(
        "{}: its chunks of shape {} are far larger than its shape {}; write it with smaller ones",
        failure_, describe(chunk_), describe(shape_));
  }
  capacity_ = std::max<std::size_t>(1, cache_bytes / elements / H5Tget_size(stored_type_.id()));
  unsigned options = 0;
  check(H5Pget_chunk_opts(Handle(H5Dget_create_plist(dataset.id()), failure_).id(), &options),
        failure_);
  plain_edges_ = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
}

CompressedChunks::Corner CompressedChunks::corner_of(const Box& piece) const {
  Corner corner(piece.size());
  for (std::size_t d = 0; d < piece.size(); ++d) corner[d] = piece[d].begin / chunk_[d] * chunk_[d];
  return corner;
}

std::optional<CompressedChunks::Bytes> CompressedChunks::decode(const Corner& corner) const {
  hsize_t stored = 0;
  if (H5Dget_chunk_storage_size(dataset_.id(), corner.data(), &stored) < 0 || stored == 0) {
    H5Eclear2(H5E_DEFAULT);
    return std::nullopt;
  }
  const std::size_t elements = element_count(chunk_);
  const std::size_t element_bytes = H5Tget_size(stored_type_.id());
  if (stored <= most_filtered_bytes(elements * element_bytes)) {
    Bytes bytes(stored);
    std::uint32_t skipped = 0;
    check(H5Dread_chunk(dataset_.id(), H5P_DEFAULT, corner.data(), &skipped, bytes.data()),
          failure_);
    for (std::size_t d = 0; plain_edges_ && d < corner.size(); ++d) {
      if (static_cast<Index>(corner[d]) + chunk_[d] > shape_[d]) skipped = UINT32_MAX;
    }
    if (undo_filters(pipeline_, skipped, elements, element_bytes, bytes)) return bytes;
  }
  throw Error(
      "{}: its chunk at {} is damaged, or does not hold the {} values that it should; write the "
      "file again",
      failure_, describe(Shape(corner.begin(), corner.end())), elements);
}

const CompressedChunks::Bytes* CompressedChunks::converted(const Corner& corner, hid_t type) {
  if (const auto found = cache_.find({corner, type}); found != cache_.end()) return &found->second;
  if (oldest_first_.size() == capacity_) {
    cache_.erase(oldest_first_.front());
    oldest_first_.pop_front();
  }
  std::optional<Bytes> bytes = decode(corner);
  if (!bytes) return nullptr;
  const std::size_t elements = element_count(chunk_);
  bytes->resize(std::max(bytes->size(), elements * H5Tget_size(type)));
  check(H5Tconvert(stored_type_.id(), type, elements, bytes->data(), nullptr, H5P_DEFAULT),
        failure_);
  oldest_first_.push_back(cache_.try_emplace({corner, type}, *std::move(bytes)).first);
  return &oldest_first_.back()->second;
}

bool CompressedChunks::read(const Box& whole, const Box& piece, hid_t type, void* values) {
  const Bytes* bytes = converted(corner_of(piece), type);
  if (bytes == nullptr) return false;
  const auto element_bytes = static_cast<Index>(H5Tget_size(type));
  const BoxCopy copy{shape_of(piece), strides_of(chunk_, element_bytes),
                     strides_of(shape_of(whole), element_bytes)};
  const unsigned char* from = bytes->data();
  auto* to = static_cast<unsigned char*>(values);
  for (std::size_t d = 0; d < piece.size(); ++d) {
    from += piece[d].begin % chunk_[d] * copy.from_strides[d];
    to += (piece[d].begin - whole[d].begin) * copy.to_strides[d];
  }
  copy.run(0, from, to);
  return true;
}

void CompressedChunks::check_all() const {
  for_each_chunk(whole_box(shape_), chunk_,
                 [&](const Box& piece) { (void)decode(corner_of(piece)); });
}

}  // namespace sonotile::core::hdf5

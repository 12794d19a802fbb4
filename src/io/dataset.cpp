#include "io/dataset.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <ferry/error.hpp>
#include <ferry/storage.hpp>
#include <limits>

#include "base/error.hpp"

namespace sonotile::core::hdf5 {
namespace {

/// HDF5 keeps some kilobytes for each chunk that a call touches, and chunks may be one element.
constexpr Index max_chunks_per_read = 1024;
constexpr Index max_element_bytes = 16;
constexpr Index max_cache_bytes = Index{4} << 30;
constexpr Index max_cache_slots = Index{1} << 20;
/// Runs of this many bytes are read from the file faster than through the cache.
constexpr Index direct_run_bytes = 4096;
/// HDF5 1.10 walks the whole index to find each chunk's address.
constexpr Index max_located_chunks = 4096;
constexpr Index written_chunk_elements = Index{1} << 18;

Index chunks_touched(Range range, Index chunk) {
  return (range.end - 1) / chunk - range.begin / chunk + 1;
}

void select(const Handle& space, const Box& box, std::string_view failure) {
  if (box.empty()) return;
  std::vector<hsize_t> start;
  std::vector<hsize_t> count;
  for (const Range& range : box) {
    start.push_back(static_cast<hsize_t>(range.begin));
    count.push_back(static_cast<hsize_t>(range.size()));
  }
  check(
      H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr),
      failure);
}

void require_within(const Shape& shape, Range elements, std::string_view failure) {
  if (elements.begin < 0 || elements.end > element_count(shape)) {
    throw Error("{}: elements {} to {} lie outside its shape {}", failure, elements.begin,
                elements.end - 1, describe(shape));
  }
}

Shape stored_shape(const Handle& dataset, std::string_view failure) {
  const Handle space(H5Dget_space(dataset.id()), failure);
  if (H5Sget_simple_extent_type(space.id()) == H5S_NULL) return {0};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  std::array<hsize_t, H5S_MAX_RANK> limits{};
  const int rank = H5Sget_simple_extent_dims(space.id(), extents.data(), limits.data());
  check(rank, failure);
  if (!std::ranges::equal(extents, limits, std::less_equal())) {
    throw Error("{}: its shape is damaged", failure);
  }
  Shape shape;
  for (const hsize_t extent : std::span(extents).first(static_cast<std::size_t>(rank))) {
    shape.push_back(static_cast<Index>(std::min<hsize_t>(extent, INT64_MAX)));
  }
  return shape;
}

Shape stored_chunk(const Handle& creation, std::size_t rank, std::string_view failure) {
  if (H5Pget_layout(creation.id()) != H5D_CHUNKED) return {};
  std::vector<hsize_t> extents(rank);
  check(H5Pget_chunk(creation.id(), static_cast<int>(rank), extents.data()), failure);
  if (std::ranges::count(extents, 0) > 0) throw Error("{}: its chunks are damaged", failure);
  return {extents.begin(), extents.end()};
}

struct Cache {
  Index bytes = 0;
  Index slots = 1;
};

/// Reading in order comes back to every chunk of one layer until it has left that layer.
Cache cache_for(const Shape& shape, const Shape& chunk, Index element_bytes, bool filtered) {
  const bool long_runs =
      chunk.back() >= shape.back() || chunk.back() * element_bytes >= direct_run_bytes;
  if (element_count(shape) == 0 || (long_runs && !filtered)) return {};

  Shape layer{element_bytes, element_count(chunk)};
  Shape slots{2};
  bool revisited = false;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (revisited) {
      const Index across = chunks_touched({0, shape[d]}, chunk[d]);
      layer.push_back(across);
      // HDF5 hashes a chunk by packing the bits of its coordinates.
      slots.push_back(static_cast<Index>(
          std::bit_ceil(static_cast<std::uint64_t>(std::min(across, max_cache_slots)))));
    }
    revisited = revisited || std::min(chunk[d], shape[d]) > 1;
  }
  return {std::min(element_count(layer), max_cache_bytes),
          std::min(element_count(slots), max_cache_slots) + 1};
}

Handle dataset_access(Cache cache, std::string_view failure) {
  Handle list(H5Pcreate(H5P_DATASET_ACCESS), failure);
  check(H5Pset_chunk_cache(list.id(), static_cast<std::size_t>(cache.slots),
                           static_cast<std::size_t>(cache.bytes), 0),
        failure);
  return list;
}

/// Chunks that are runs of consecutive elements, so that writing in order fills one at a time.
std::vector<hsize_t> chunk_for_writing(const Shape& shape) {
  std::vector<hsize_t> chunk(shape.size());
  Index room = written_chunk_elements;
  for (std::size_t d = shape.size(); d-- > 0;) {
    const Index extent = std::clamp<Index>(room, 1, shape[d]);
    chunk[d] = static_cast<hsize_t>(extent);
    room /= extent;
  }
  return chunk;
}

/// Empty for a dataset that is chunked, lies in other files or was never written.
std::optional<Index> contiguous_offset(const Handle& dataset) {
  H5D_space_status_t status{};
  if (H5Dget_space_status(dataset.id(), &status) < 0 || status != H5D_SPACE_STATUS_ALLOCATED) {
    return std::nullopt;
  }
  const haddr_t address = H5Dget_offset(dataset.id());
  if (address > INT64_MAX) return std::nullopt;
  return static_cast<Index>(address);
}

bool has_user_block(const Handle& dataset, std::string_view failure) {
  const Handle file(H5Iget_file_id(dataset.id()), failure);
  const Handle creation(H5Fget_create_plist(file.id()), failure);
  hsize_t bytes = 0;
  check(H5Pget_userblock(creation.id(), &bytes), failure);
  return bytes > 0;
}

}  // namespace

DatasetReader::DatasetReader(const Handle& file, const std::string& name)
    : name_(name),
      failure_(formatted("cannot read dataset {}", name)),
      dataset_(H5Dopen2(file.id(), name.c_str(), H5P_DEFAULT), failure_),
      type_(H5Dget_type(dataset_.id()), failure_),
      shape_(stored_shape(dataset_, failure_)) {
  const H5T_class_t kind = H5Tget_class(type_.id());
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) {
    throw Error("{} must hold real numbers, not {}", name,
                kind == H5T_STRING ? "text" : "complex or compound values");
  }
  if (element_bytes() > max_element_bytes) throw Error("{}: its type is damaged", failure_);
  const Handle creation(H5Dget_create_plist(dataset_.id()), failure_);
  chunk_ = stored_chunk(creation, shape_.size(), failure_);
  if (chunk_.empty()) return;

  Pipeline pipeline = pipeline_of(creation, failure_);
  const bool filtered = !pipeline.empty();
  const Cache cache = cache_for(shape_, chunk_, element_bytes(), filtered);
  buffer_bytes_ = cache.bytes;
  if (filtered) {
    // A chunk is decoded beside its compressed bytes, before it displaces one from the cache.
    buffer_bytes_ +=
        2 * std::min(cache.bytes, element_count({element_bytes(), element_count(chunk_)}));
    compressed_ = std::make_unique<CompressedChunks>(dataset_, std::move(pipeline), shape_, chunk_,
                                                     cache.bytes, failure_);
  }
  const Handle list = dataset_access(cache, failure_);
  // The cache is set when a dataset that is not open is opened.
  dataset_ = {};
  dataset_ = {H5Dopen2(file.id(), name.c_str(), list.id()), failure_};
}

void DatasetReader::read(Index first, std::span<float> values) const {
  read_run({first, first + std::ssize(values)}, H5T_NATIVE_FLOAT, values.data());
}

void DatasetReader::read_block(Index width, Range rows, Range columns,
                               std::span<float> values) const {
  if (columns.size() == width) {
    read(rows.begin * width, values);
    return;
  }
  if (shape_.size() >= 2 && shape_.back() == width &&
      shape_[shape_.size() - 2] * width == element_count(shape_)) {
    Box box(shape_.size() - 2, Range{0, 1});
    box.insert(box.end(), {rows, columns});
    if (rows.size() > 0) read_box(box, H5T_NATIVE_FLOAT, values.data());
    return;
  }
  for (Index row = 0; row < rows.size(); ++row) {
    read((rows.begin + row) * width + columns.begin,
         values.subspan(static_cast<std::size_t>(row * columns.size()),
                        static_cast<std::size_t>(columns.size())));
  }
}

std::optional<Index> DatasetReader::offset_as(hid_t type) const {
  if (H5Tequal(type_.id(), type) <= 0) return std::nullopt;
  return chunk_.empty() ? contiguous_offset(dataset_) : consecutive_chunks_address();
}

std::optional<Index> DatasetReader::consecutive_chunks_address() const {
  const Handle creation(H5Dget_create_plist(dataset_.id()), failure_);
  // Releases of HDF5 differ on whether a chunk's address counts the user block.
  if (H5Pget_nfilters(creation.id()) != 0 || has_user_block(dataset_, failure_))
    return std::nullopt;
  std::size_t d = 0;
  while (d + 1 < shape_.size() && shape_[d] == 1 && chunk_[d] == 1) ++d;
  const auto inner = static_cast<std::ptrdiff_t>(d + 1);
  if (!std::equal(shape_.begin() + inner, shape_.end(), chunk_.begin() + inner) ||
      ceil_div(shape_[d], chunk_[d]) > max_located_chunks) {
    return std::nullopt;
  }
  const auto chunk_bytes = static_cast<haddr_t>(element_count(chunk_)) * H5Tget_size(type_.id());
  std::vector<hsize_t> corner(shape_.size());
  haddr_t first = 0;
  for (Index n = 0; n * chunk_[d] < shape_[d]; ++n) {
    corner[d] = static_cast<hsize_t>(n) * static_cast<hsize_t>(chunk_[d]);
    unsigned filters = 0;
    haddr_t address = HADDR_UNDEF;
    hsize_t bytes = 0;
    check(H5Dget_chunk_info_by_coord(dataset_.id(), corner.data(), &filters, &address, &bytes),
          failure_);
    if (n == 0) first = address;
    if (address > INT64_MAX || address != first + static_cast<haddr_t>(n) * chunk_bytes ||
        bytes != chunk_bytes)
      return std::nullopt;
  }
  return static_cast<Index>(first);
}

std::vector<Index> DatasetReader::read_integers() const {
  const Index count = element_count(shape_);
  if (count > sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / Index{sizeof(Index)})) {
    throw Error("{} has shape {}, which is more than this machine's memory holds", name_,
                describe(shape_));
  }
  std::vector<Index> values(static_cast<std::size_t>(count));
  read_integers(0, values);
  return values;
}

void DatasetReader::read_integers(Index first, std::span<Index> values) const {
  if (H5Tget_class(type_.id()) == H5T_FLOAT) {
    read_whole_floats(first, values);
    return;
  }
  const bool is_unsigned = H5Tget_sign(type_.id()) == H5T_SGN_NONE;
  read_run({first, first + std::ssize(values)}, is_unsigned ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64,
           values.data());
  const auto wrapped = std::ranges::find_if(values, [](Index value) { return value < 0; });
  if (is_unsigned && wrapped != values.end()) {
    throw Error("{} is {} at entry {}, which is too large; was it {} before it was stored?", name_,
                static_cast<std::uint64_t>(*wrapped), first + (wrapped - values.begin()) + 1,
                *wrapped);
  }
}

void DatasetReader::read_whole_floats(Index first, std::span<Index> values) const {
  std::size_t mantissa_bits = 0;
  check(H5Tget_fields(type_.id(), nullptr, nullptr, nullptr, nullptr, &mantissa_bits), failure_);
  const double exact_up_to =
      std::ldexp(1.0, static_cast<int>(std::min<std::size_t>(mantissa_bits + 1, 53)));

  std::vector<double> stored(values.size());
  read_run({first, first + std::ssize(stored)}, H5T_NATIVE_DOUBLE, stored.data());
  for (Index i = 0; const double value : stored) {
    if (!std::isfinite(value) || value != std::trunc(value)) {
      throw Error("{} is {} at entry {}; it must be a whole number", name_, value, first + i + 1);
    }
    if (std::abs(value) > exact_up_to) {
      throw Error("{} is {} at entry {}, which its float type may have rounded; store it as uint64",
                  name_, value, first + i + 1);
    }
    values[i++] = static_cast<Index>(value);
  }
}

void DatasetReader::read_run(Range elements, hid_t type, void* values) const {
  require_within(shape_, elements, failure_);
  auto* next = static_cast<std::byte*>(values);
  for (const Box& box : boxes_of_run(shape_, elements)) {
    read_box(box, type, next);
    next += static_cast<std::size_t>(element_count(shape_of(box))) * H5Tget_size(type);
  }
}

void DatasetReader::read_box(const Box& box, hid_t type, void* values) const {
  if (!compressed_ || !compressed_->decodable()) {
    read_through_hdf5(box, box, type, values);
    return;
  }
  for_each_chunk(box, chunk_, [&](const Box& piece) {
    // HDF5 gives the fill value for a chunk that was never written.
    if (!compressed_->read(box, piece, type, values)) read_through_hdf5(box, piece, type, values);
  });
}

/// Reads `part` into its place in `values`, which is laid out as `whole`.
void DatasetReader::read_through_hdf5(const Box& whole, const Box& part, hid_t type,
                                      void* values) const {
  Shape touched;
  for (std::size_t d = 0; d < chunk_.size(); ++d) {
    touched.push_back(chunks_touched(part[d], chunk_[d]));
  }
  if (element_count(touched) > max_chunks_per_read) {
    std::size_t d = 0;
    while (touched[d] == 1) ++d;
    Box low = part;
    Box high = part;
    low[d].end = high[d].begin = (part[d].begin / chunk_[d] + touched[d] / 2) * chunk_[d];
    read_through_hdf5(whole, low, type, values);
    read_through_hdf5(whole, high, type, values);
    return;
  }

  Box in_memory = part;
  for (std::size_t d = 0; d < part.size(); ++d) {
    in_memory[d] = {part[d].begin - whole[d].begin, part[d].end - whole[d].begin};
  }
  const Handle memory = dataspace(shape_of(whole));
  select(memory, in_memory, failure_);
  const Handle file(H5Dget_space(dataset_.id()), failure_);
  select(file, part, failure_);
  check(H5Dread(dataset_.id(), type, memory.id(), file.id(), H5P_DEFAULT, values), failure_);
}

DatasetWriter::DatasetWriter(const Handle& parent, const std::string& name, Shape shape, Type type,
                             int deflate_level, std::string failure)
    : failure_(std::move(failure)), shape_(std::move(shape)) {
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), failure_);
  check(H5Pset_obj_track_times(creation.id(), false), failure_);
  if (deflate_level > 0 && element_count(shape_) > 0) {
    const std::vector<hsize_t> chunk = chunk_for_writing(shape_);
    check(H5Pset_chunk(creation.id(), static_cast<int>(chunk.size()), chunk.data()), failure_);
    check(H5Pset_deflate(creation.id(), static_cast<unsigned>(deflate_level)), failure_);
  } else {
    check(H5Pset_alloc_time(creation.id(), H5D_ALLOC_TIME_EARLY), failure_);
    check(H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER), failure_);
  }
  const std::array stored{H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_STD_U64LE};
  const std::array names{"float", "double", "long"};
  const Handle list = dataset_access({written_chunk_elements * Index{sizeof(Index)}, 17}, failure_);
  const Handle space = dataspace(shape_);
  dataset_ = {H5Dcreate2(parent.id(), name.c_str(), stored.at(ordinal(type)), space.id(),
                         H5P_DEFAULT, creation.id(), list.id()),
              failure_};
  write_text(dataset_, "data_type", names.at(ordinal(type)), failure_);
  write_text(dataset_, "domain_type", "real", failure_);
  if (std::endian::native == std::endian::little) offset_ = contiguous_offset(dataset_);
}

void DatasetWriter::bypass_library(const ferry::File& file) {
  if (!offset_) return;
  file_ = &file;
  dataset_ = {};
}

std::uint64_t DatasetWriter::place_of(Index element) const {
  return offset_.value_or(0) + element * sizeof(float);
}

void DatasetWriter::write(Index first, std::span<const float> values) {
  const Range elements{first, first + std::ssize(values)};
  if (file_ == nullptr) {
    write_run(elements, H5T_NATIVE_FLOAT, values.data());
    return;
  }
  require_within(shape_, elements, failure_);
  try {
    file_->write(values.data(), {place_of(first), values.size_bytes()});
  } catch (const ferry::Error& error) {
    throw Error("{}: {}", failure_, error.what());
  }
  written_ += elements.size();
}

void DatasetWriter::write(Index first, std::span<const Index> values) {
  write_run({first, first + std::ssize(values)}, H5T_NATIVE_INT64, values.data());
}

void DatasetWriter::read(Index first, std::span<float> values) const {
  if (file_ != nullptr) {
    file_->read(values.data(), {place_of(first), values.size_bytes()});
    return;
  }
  float* next = values.data();
  for (const Box& box : boxes_of_run(shape_, {first, first + std::ssize(values)})) {
    const Handle memory = dataspace(shape_of(box));
    const Handle file = dataspace(shape_);
    select(file, box, failure_);
    check(H5Dread(dataset_.id(), H5T_NATIVE_FLOAT, memory.id(), file.id(), H5P_DEFAULT, next),
          failure_);
    next += element_count(shape_of(box));
  }
}

void DatasetWriter::write_run(Range elements, hid_t type, const void* values) {
  require_within(shape_, elements, failure_);
  const auto* next = static_cast<const std::byte*>(values);
  for (const Box& box : boxes_of_run(shape_, elements)) {
    const Shape extents = shape_of(box);
    const Handle memory = dataspace(extents);
    const Handle file = dataspace(shape_);
    select(file, box, failure_);
    check(H5Dwrite(dataset_.id(), type, memory.id(), file.id(), H5P_DEFAULT, next), failure_);
    next += static_cast<std::size_t>(element_count(extents)) * H5Tget_size(type);
  }
  written_ += elements.size();
}

}  // namespace sonotile::core::hdf5

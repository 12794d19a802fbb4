#include "io/storage_audit.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"

namespace sonotile::core::hdf5 {
namespace {

constexpr int max_virtual_depth = 8;
/// HDF5 1.10 walks the whole index to find the size of one plain chunk.
constexpr Index max_chunks_measured_singly = 256;
/// Checking all of a dataset's chunks also visits those that were never written.
constexpr Index max_unwritten_chunks_visited = Index{1} << 22;

std::string read_failure(const std::string& name) {
  return formatted("cannot read dataset {}", name);
}

bool has_chosen_fill(const Handle& creation) {
  H5D_fill_value_t kind{};
  H5D_fill_time_t time{};
  return H5Pfill_value_defined(creation.id(), &kind) >= 0 && kind == H5D_FILL_VALUE_USER_DEFINED &&
         H5Pget_fill_time(creation.id(), &time) >= 0 && time != H5D_FILL_TIME_NEVER;
}

Index declared_chunks(const DatasetReader& dataset) {
  Shape across = dataset.shape();
  for (std::size_t d = 0; d < across.size(); ++d)
    across[d] = (across[d] - 1) / dataset.chunk()[d] + 1;
  return element_count(across);
}

Index stored_chunks(const DatasetReader& dataset, const std::string& failure) {
  const Handle space(H5Dget_space(dataset.handle().id()), failure);
  hsize_t count = 0;
  check(H5Dget_num_chunks(dataset.handle().id(), space.id(), &count), failure);
  return static_cast<Index>(count);
}

/// For chunks without filters, which must all have their full size. Returns whether none is
/// missing.
bool audit_plain_chunks(const DatasetReader& dataset, const std::string& failure) {
  const hid_t id = dataset.handle().id();
  const Index chunk_bytes =
      element_count({element_count(dataset.chunk()), dataset.element_bytes()});
  const Index declared = declared_chunks(dataset);
  const auto total = static_cast<Index>(H5Dget_storage_size(id));
  const bool all_stored = total == element_count({declared, chunk_bytes});
  bool intact =
      all_stored || total == element_count({stored_chunks(dataset, failure), chunk_bytes});
  if (declared > 1 && declared <= max_chunks_measured_singly) {
    for_each_chunk(whole_box(dataset.shape()), dataset.chunk(), [&](const Box& piece) {
      std::vector<hsize_t> corner;
      for (const Range& range : piece) corner.push_back(range.begin);
      unsigned filters = 0;
      haddr_t address = HADDR_UNDEF;
      hsize_t bytes = 0;
      check(H5Dget_chunk_info_by_coord(id, corner.data(), &filters, &address, &bytes), failure);
      intact = intact && (bytes == 0 || static_cast<Index>(bytes) == chunk_bytes);
    });
  }
  if (!intact) {
    throw Error("{}: a chunk does not hold the {} values that it should; write the file again",
                failure, element_count(dataset.chunk()));
  }
  return all_stored;
}

/// Returns whether no chunk is missing. `read_by_hdf5` says that no DatasetReader will decode them.
bool audit_chunks(const DatasetReader& dataset, bool read_by_hdf5, const std::string& failure) {
  const CompressedChunks* compressed = dataset.compressed();
  if (compressed == nullptr) return audit_plain_chunks(dataset, failure);
  const Index missing = declared_chunks(dataset) - stored_chunks(dataset, failure);
  if (read_by_hdf5 || !compressed->decodable()) {
    if (missing > max_unwritten_chunks_visited) {
      throw Error("{}: {} of its chunks were never written; write all of it", failure, missing);
    }
    compressed->check_all();
  }
  return missing <= 0;
}

bool is_unlimited(const Handle& space) {
  const int rank = H5Sget_simple_extent_ndims(space.id());
  if (H5Sget_select_type(space.id()) != H5S_SEL_HYPERSLABS ||
      H5Sis_regular_hyperslab(space.id()) <= 0)
    return false;
  std::vector<hsize_t> count(rank);
  std::vector<hsize_t> block(rank);
  H5Sget_regular_hyperslab(space.id(), nullptr, nullptr, count.data(), block.data());
  return std::ranges::count(count, H5S_UNLIMITED) + std::ranges::count(block, H5S_UNLIMITED) > 0;
}

/// Ends an unlimited selection where an array of this shape ends.
void clip(const Handle& space, const Shape& shape, const std::string& failure) {
  if (!is_unlimited(space) || H5Sget_simple_extent_ndims(space.id()) != std::ssize(shape)) return;
  const std::vector<hsize_t> start(shape.size());
  const std::vector<hsize_t> count(shape.begin(), shape.end());
  check(
      H5Sselect_hyperslab(space.id(), H5S_SELECT_AND, start.data(), nullptr, count.data(), nullptr),
      failure);
}

/// Whether a source of this shape has all that the mapping takes from it.
bool supplies(const Shape& shape, const Mapping& mapping) {
  const hid_t from = mapping.from.id();
  if (H5Sget_select_type(from) == H5S_SEL_ALL)
    return element_count(shape) == H5Sget_select_npoints(mapping.to.id());
  if (H5Sget_simple_extent_ndims(from) != std::ssize(shape)) return false;
  std::vector<hsize_t> first(shape.size());
  std::vector<hsize_t> last(shape.size());
  return H5Sget_select_npoints(from) >= H5Sget_select_npoints(mapping.to.id()) &&
         H5Sget_select_bounds(from, first.data(), last.data()) >= 0 &&
         std::ranges::equal(last, shape,
                            [](hsize_t at, Index extent) { return std::cmp_less(at, extent); });
}

/// Whether the mappings leave no gap.
bool cover(const std::vector<Mapping>& mappings, Index elements, const std::string& failure) {
  Handle covered;
  Index mapped = 0;
  for (const Mapping& mapping : mappings) {
    const Index count = H5Sget_select_npoints(mapping.to.id());
    if (count == elements) return true;
    mapped += count;
    if (covered.id() < 0) {
      covered = {H5Scopy(mapping.to.id()), failure};
    } else {
      check(H5Smodify_select(covered.id(), H5S_SELECT_OR, mapping.to.id()), failure);
    }
  }
  const Index distinct = mappings.empty() ? 0 : H5Sget_select_npoints(covered.id());
  // HDF5 counts the values that it has read to see whether there is a gap to fill.
  if (distinct < elements && distinct < mapped) {
    throw Error("{}: its mappings overlap and leave a gap; map each value once", failure);
  }
  return distinct == elements;
}

}  // namespace

void StorageAudit::require_file(const std::string& path, const std::string& name) const {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    throw Error(
        "{} keeps its values in '{}', which is missing; put that file back, or store them in the "
        "input",
        name, path);
  }
  visit_(path);
}

void StorageAudit::follow_links(const Handle& file, const std::string& name) const {
  const auto require = [&](const std::string& path) { require_file(path, name); };
  (void)open_through_links(file, name, require, read_failure(name));
}

void StorageAudit::require_raw_parts(const DatasetReader& dataset,
                                     const std::vector<RawPart>& parts,
                                     const std::string& name) const {
  Index left = element_count({element_count(dataset.shape()), dataset.element_bytes()});
  for (const RawPart& part : parts) {
    const Index needed = std::min(left, part.bytes);
    if (needed == 0) continue;
    require_file(part.path, name);
    const auto size = static_cast<Index>(std::filesystem::file_size(part.path));
    if (part.offset < 0 || size - part.offset < needed) {
      throw Error("{} keeps {} bytes in '{}' from byte {}, but that ends after {}; write it again",
                  name, needed, part.path, part.offset, size);
    }
    left -= needed;
  }
}

const StorageAudit::Source& StorageAudit::source_of(const Mapping& mapping, const std::string& name,
                                                    int depth) {
  const std::pair key(mapping.path, mapping.dataset);
  if (const auto known = sources_.find(key); known != sources_.end()) return known->second;
  if (depth == max_virtual_depth) throw Error("{} is a loop of virtual datasets", name);
  require_file(mapping.path, name);
  try {
    const Handle file = open_for_reading(mapping.path, "that file");
    const bool all_stored = audit(file, mapping.dataset, depth + 1);
    return sources_[key] = {DatasetReader(file, mapping.dataset).shape(), all_stored};
  } catch (const Error& error) {
    throw Error("{} keeps its values in '{}': {}", name, mapping.path, error.what());
  }
}

bool StorageAudit::audit(const Handle& file, const std::string& name, int depth) {
  follow_links(file, name);
  const std::string failure = read_failure(name);
  const DatasetReader dataset(file, name);
  const Index elements = element_count(dataset.shape());
  if (elements == 0) return true;
  if (const auto parts = raw_parts_of(dataset.handle(), failure); !parts.empty()) {
    require_raw_parts(dataset, parts, name);
    return true;
  }

  const Handle creation(H5Dget_create_plist(dataset.handle().id()), failure);
  bool complete = false;
  bool sources_stored = true;
  if (H5Pget_layout(creation.id()) == H5D_VIRTUAL) {
    const std::vector<Mapping> mappings = mappings_of(dataset.handle(), failure);
    for (const Mapping& mapping : mappings) {
      if (is_unlimited(mapping.to) && !is_unlimited(mapping.from)) {
        throw Error(
            "{} names its sources by a pattern, so a lost one would not show; map each by its name",
            name);
      }
      const Source& source = source_of(mapping, name, depth);
      clip(mapping.from, source.shape, failure);
      clip(mapping.to, dataset.shape(), failure);
      if (!supplies(source.shape, mapping)) {
        throw Error(
            "{} takes other values from {} in '{}' than its shape {} holds; write both again", name,
            mapping.dataset, mapping.path, describe(source.shape));
      }
      sources_stored = sources_stored && source.all_stored;
    }
    complete = cover(mappings, elements, failure);
  } else if (dataset.chunk().empty()) {
    complete = H5Dget_storage_size(dataset.handle().id()) > 0;
  } else {
    complete = audit_chunks(dataset, depth > 0, failure);
  }
  if (!complete && !has_chosen_fill(creation)) {
    throw Error(
        "{} was created, but some or all of it was never written; write all of it, or create it "
        "with a fill value if that is meant for the rest",
        name);
  }
  return complete && sources_stored;
}

}  // namespace sonotile::core::hdf5

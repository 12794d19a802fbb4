#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "io/hdf5.hpp"

// HDF5's filters, undone within a bound. The library itself inflates a chunk to whatever size its
// stream holds, and makes up a short one from stray memory.

namespace sonotile::core::hdf5 {

struct Filter {
  H5Z_filter_t id = 0;
  std::vector<unsigned> parameters;
};
/// In the order in which a writer applied them.
using Pipeline = std::vector<Filter>;

/// Throws an Error for a filter that is not built in.
[[nodiscard]] Pipeline pipeline_of(const Handle& creation, std::string_view failure);

/// Whether the filter packs values into fewer bits. Only HDF5 unpacks those.
[[nodiscard]] bool packs_bits(const Filter& filter);

/// The most that any filters make of a chunk of so many bytes.
[[nodiscard]] std::size_t most_filtered_bytes(std::size_t chunk_bytes);

/// Undoes the filters that have no bit in `skipped`, short of one that packs bits. False unless
/// `bytes` holds exactly one intact chunk.
[[nodiscard]] bool undo_filters(const Pipeline& pipeline, std::uint32_t skipped,
                                std::size_t elements, std::size_t element_bytes,
                                std::vector<unsigned char>& bytes);

}  // namespace sonotile::core::hdf5

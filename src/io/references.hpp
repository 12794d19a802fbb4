#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/hdf5.hpp"

// The three ways in which an HDF5 file keeps values in other files: external links, virtual
// datasets and external raw storage. Paths are resolved by HDF5's own rules.

namespace sonotile::core::hdf5 {

using FileVisitor = std::function<void(const std::string& path)>;

/// Opens an object, and first gives `visit` each file that a link on the way leads to.
[[nodiscard]] Handle open_through_links(const Handle& file, const std::string& name,
                                        const FileVisitor& visit, std::string_view failure);

/// One part of a virtual dataset.
struct Mapping {
  /// As it is stored, if no such file is found.
  std::string path;
  std::string dataset;
  /// Dataspaces that select the part in its source and in the virtual dataset.
  Handle from;
  Handle to;
};

/// Empty unless the dataset is virtual.
[[nodiscard]] std::vector<Mapping> mappings_of(const Handle& dataset, std::string_view failure);

/// One part of a dataset whose values lie in files of raw bytes.
struct RawPart {
  std::string path;
  Index offset = 0;
  Index bytes = 0;
};

[[nodiscard]] std::vector<RawPart> raw_parts_of(const Handle& dataset, std::string_view failure);

/// The files that any object of an HDF5 file leads to, at any depth. What cannot be read is
/// skipped.
[[nodiscard]] std::vector<std::string> files_referred_to(const std::string& path);

}  // namespace sonotile::core::hdf5

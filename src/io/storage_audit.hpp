#pragma once

#include <map>
#include <string>

#include "io/dataset.hpp"
#include "io/references.hpp"

namespace sonotile::core::hdf5 {

/// Makes sure that a dataset's values exist before they are read. Without a word, HDF5 gives zeros
/// for data that was never written, and for data in other files that is missing or cut short.
class StorageAudit {
 public:
  /// `visit` gets each other file before it is looked into.
  explicit StorageAudit(FileVisitor visit) : visit_(std::move(visit)) {}

  /// Throws an Error if the name is a link to a file that is missing.
  void follow_links(const Handle& file, const std::string& name) const;
  /// Throws an Error unless each element is stored, or has a fill value that the writer chose.
  /// Returns whether all are stored.
  bool require_values(const Handle& file, const std::string& name) { return audit(file, name, 0); }

 private:
  struct Source {
    Shape shape;
    bool all_stored = false;
  };

  void require_file(const std::string& path, const std::string& name) const;
  /// `depth` counts the virtual datasets that led here.
  bool audit(const Handle& file, const std::string& name, int depth);
  void require_raw_parts(const DatasetReader& dataset, const std::vector<RawPart>& parts,
                         const std::string& name) const;
  const Source& source_of(const Mapping& mapping, const std::string& name, int depth);

  FileVisitor visit_;
  /// By file and name, since many mappings may share a source.
  std::map<std::pair<std::string, std::string>, Source> sources_;
};

}  // namespace sonotile::core::hdf5

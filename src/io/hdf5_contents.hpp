#pragma once

#include "base/error.hpp"
#include "io/input_contents.hpp"
#include "io/storage_audit.hpp"
#include "io/watched_files.hpp"

// What the input files of all models are read through.

namespace sonotile::core {

class Hdf5Contents final : public InputContents {
 public:
  Hdf5Contents(const hdf5::Handle& file, hdf5::StorageAudit& audit) : file_(file), audit_(audit) {}

  [[nodiscard]] std::optional<std::string> attribute(const std::string& name) const override;
  [[nodiscard]] std::optional<Shape> find(const std::string& name) const override;
  [[nodiscard]] std::vector<Index> integers(const std::string& name) const override;
  [[nodiscard]] std::vector<float> reals(const std::string& name) const override;
  [[nodiscard]] PointList::Reader integer_reader(const std::string& name) const override;

 private:
  [[nodiscard]] hdf5::DatasetReader open_list(const std::string& name) const;

  const hdf5::Handle& file_;
  hdf5::StorageAudit& audit_;
};

/// Runs `work` with access to HDF5, and names the file in its errors. A change to the files is
/// reported before any other fault, since it may be that fault's cause.
template <typename Work>
void in_file(const std::string& label, const WatchedFiles& files, const Work& work) {
  const hdf5::Access access;
  try {
    work();
  } catch (const Error& error) {
    files.require_unchanged();
    throw Error("{}: {}", label, error.what());
  }
  files.require_unchanged();
}

}  // namespace sonotile::core

#pragma once

#include <functional>

#include "io/dataset.hpp"
#include "io/output_header.hpp"
#include "io/pending_file.hpp"

namespace sonotile::core::hdf5 {

/// What the output files of all models share: the grid, the header, and a name that the file gets
/// only when it is complete. Use it with Access.
class PendingOutput {
 public:
  /// Throws an Error unless the disk has room for results of so many `bytes`.
  PendingOutput(const std::string& path, const Grid& grid, double bytes, int deflate_level,
                const std::optional<Permissions>& permissions);

  [[nodiscard]] const Handle& file() const { return file_; }
  /// How a message about this file begins.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] std::string pending_path() const;

  void write_scalar(const std::string& name, std::variant<Index, float> value) const;
  void flush() const;
  /// Claims the disk space of the datasets that have been created.
  void reserve() const;
  /// Adds the header, and gives the file its name. `close_datasets` lets go of all that are open.
  void publish(const std::string& description, Index steps, const RunRecord& record,
               const std::function<void()>& close_datasets);

 private:
  std::string failure_;
  PendingFile pending_;
  Handle file_;
};

}  // namespace sonotile::core::hdf5

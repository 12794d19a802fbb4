#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/saved_array.hpp"
#include "io/output_header.hpp"
#include "io/permissions.hpp"

// The container of a checkpoint: attributes, and contiguous arrays whose values any process moves
// by their offsets. docs/checkpoints.md has the format.

namespace sonotile::core {

/// Throws an Error unless `copies` checkpoints of these arrays fit beside `path`, which may
/// already hold one of them.
void require_room_for_checkpoints(const std::string& path, const std::vector<StoredArray>& arrays,
                                  int copies);

/// Follows symbolic links, as saving does.
void remove_checkpoint(const std::string& path);

/// Any older checkpoint stays in place until commit().
class CheckpointWriter {
 public:
  CheckpointWriter(const std::string& path, const std::vector<StoredArray>& arrays,
                   const std::optional<Permissions>& permissions);
  ~CheckpointWriter();

  /// Where the values are to be written.
  [[nodiscard]] std::string pending_path() const;
  [[nodiscard]] const std::vector<Index>& offsets() const;
  void commit(const std::vector<Attribute>& attributes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class CheckpointReader {
 public:
  /// Throws an Error unless the file is a checkpoint in a format that this release reads.
  explicit CheckpointReader(const std::string& path);
  ~CheckpointReader();

  [[nodiscard]] bool has_attribute(const std::string& name) const;
  /// These throw an Error if the item is missing or is not as asked.
  [[nodiscard]] std::string attribute(const std::string& name) const;
  [[nodiscard]] Index offset(const StoredArray& array) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sonotile::core

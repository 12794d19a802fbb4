#pragma once

#include <charconv>
#include <ferry/communicator.hpp>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checkpoint/identity.hpp"
#include "engine/slab.hpp"
#include "io/checkpoint_file.hpp"

namespace sonotile::core {

/// How far the legs so far have come.
struct Milestone {
  Index steps = 0;
  PhaseTimes times;
};

/// What tells one run from another.
struct RunIdentity {
  Index steps = 0;
  /// The flags that change the result.
  std::string options;
  InputDigests digests{};
};

/// The samples so far of a series, which pass between the checkpoint and the output on rank 0.
struct SavedSeries {
  std::string name;
  Index first_step = 0;
  Index sensors = 0;
  /// Whole rows, or a part of one, from place `first` on. Places count row after row.
  std::function<void(Index first, std::span<float> values)> read;
  std::function<void(Index first, std::span<const float> values)> write;
};

/// What a model saves.
struct SavedState {
  std::vector<SavedArray> arrays;
  std::vector<SavedSeries> series;
};

/// A model's own attributes, by name.
using Notes = std::map<std::string, std::string>;

/// 0 if the text is no number.
template <typename Number>
Number number_in(const std::string& text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// The checkpoint file of one run of any model. Calls are collective, and each rank moves its own
/// slabs.
class Checkpoint {
 public:
  /// `permissions` are those of new saves. Throws an Error if a file at `path` is not this run's.
  Checkpoint(std::string path, RunIdentity identity, std::optional<Permissions> permissions,
             ferry::Communicator ranks);

  /// No steps if there is no file yet.
  [[nodiscard]] const Milestone& found() const { return found_; }
  /// Nothing if there is no file, or if it lacks that note.
  [[nodiscard]] std::optional<std::string> note(const std::string& name) const;

  /// Throws an Error unless the largest checkpoint can be written beside the one that it replaces.
  void require_room(const SavedState& state) const;
  /// Into slabs that are prepared and idle. Throws an Error if a checksum is wrong.
  void restore(const SavedState& state, const Slabs& slabs) const;
  /// Lets each rank read any records of an array, which `restore` has checked.
  void read(const StoredArray& array, const std::function<void(const RecordReader&)>& use) const;
  void save(const Milestone& reached, const Notes& notes, const SavedState& state,
            const Slabs& slabs) const;
  /// Leaves a file that is not this run's.
  void remove() const;

 private:
  /// Gives every rank the path of rank 0's file, which they must all see.
  [[nodiscard]] std::string share(const std::optional<CheckpointWriter>& writer) const;
  [[nodiscard]] Milestone inspect() const;

  /// The checksums of the arrays that `mover` moved, on rank 0.
  template <typename Mover>
  std::vector<Checksum> move_arrays(const SavedState& state, Index steps, const Slabs& slabs,
                                    const std::vector<Index>& offsets, const Mover& mover) const;

  std::string path_;
  RunIdentity identity_;
  std::optional<Permissions> permissions_;
  ferry::Communicator ranks_;
  Milestone found_;
};

}  // namespace sonotile::core

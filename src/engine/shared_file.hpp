#pragma once

#include <ferry/communicator.hpp>
#include <ferry/storage.hpp>
#include <optional>
#include <span>
#include <string>

#include "engine/backend.hpp"

namespace sonotile::core {

/// A file of which all ranks write their own ranges.
///
/// An NFS client sends back whole pages, so two hosts that write parts of one page erase each
/// other's data. Here each block of 64 KiB, the largest page, has one writer: ranks write the
/// blocks that they fill, and rank 0, which also writes HDF5's metadata, writes all the others.
class SharedFile {
 public:
  /// Collective.
  SharedFile(std::string path, ferry::Communicator ranks);

  /// Writes host memory.
  void write(Index offset, std::span<const std::byte> bytes);
  /// Writes a back end's memory.
  void write(Index offset, Backend& backend, const void* memory, Index bytes);
  /// Collective. Has rank 0 write what the others have left to it so far.
  void complete();
  /// Collective. Completes the writes, and waits until the disk has them.
  void flush();

 private:
  /// Leaves the first bytes of `held_` to rank 0.
  void leave_to_root(Index bytes);

  std::string path_;
  ferry::Communicator ranks_;
  std::optional<ferry::File> file_;
  /// The end of the last write, which the next may continue to a whole block.
  std::string held_;
  Index held_offset_ = 0;
  /// The ranges that rank 0 is to write, and their bytes one after another.
  std::vector<ferry::FileRange> leftover_ranges_;
  std::string leftovers_;
};

}  // namespace sonotile::core

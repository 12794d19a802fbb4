#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/embedding.hpp"
#include "base/grid.hpp"

// Where whole fields come from and go to: a file, or the caller's arrays.

namespace sonotile::core {

/// Where a whole field lies in a file, as float32 in this machine's byte order, row after row.
struct FileRegion {
  std::string path;
  /// In bytes from the start of the file.
  Index offset = 0;
};

/// A whole field in the memory of the host or of a GPU, as checked float32 values with x fastest.
struct ResidentField {
  const float* values = nullptr;
  Embedding embedding;
};

/// The ways in which a field can be had, best first.
struct FieldSource {
  std::optional<float> uniform;
  /// For a CPU back end, it must be in the host's memory.
  std::optional<ResidentField> resident;
  std::optional<FileRegion> region;
  /// Fills `values` with whole rows, and throws an Error if one is not valid.
  std::function<void(Range rows, std::span<float> values)> read;
  /// Whether `read` must get to see the largest value, as well as the smallest.
  bool notes_largest = false;
};

struct FieldSink {
  /// Takes whole rows.
  std::function<void(Range rows, std::span<const float> values)> write;
  /// Whether a run of one rank may give `write` its rows where they lie, even on a GPU.
  bool reads_backend_memory = false;
  /// Gives nothing unless the field can be written straight into its file, by any process.
  std::function<std::optional<FileRegion>()> locate;
  /// Says that all of it has been written that way, and that other hosts have flushed it.
  std::function<void()> mark_written;
};

}  // namespace sonotile::core

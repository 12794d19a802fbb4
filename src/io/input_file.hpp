#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>

#include "base/extremes.hpp"
#include "io/watched_files.hpp"
#include "models/common/problem.hpp"
#include "models/common/streams.hpp"

namespace sonotile::core {

/// The bytes that reading a chunked input takes, for its fields while they load and for its signals
/// throughout a run.
struct InputBuffers {
  Index fields = 0;
  Index signals = 0;
};

/// A k-Wave input file. Any thread may read from it; calls take turns. A read fails if the file, or
/// one that it refers to, has changed since it was opened.
class InputFile final : public ProblemData {
 public:
  /// Checks everything but the values of fields and of large signals. Throws an Error.
  explicit InputFile(const std::string& path);
  ~InputFile() override;

  /// Its long lists of points are read from this file, until finish_loading.
  [[nodiscard]] const Problem& problem() const;
  [[nodiscard]] InputBuffers buffers() const;

  /// Fastest in ascending order. A field's chunk cache is freed when its last row is read.
  void read_field(InputField field, Range rows, std::span<float> values) override;
  void read_signal(SourceKind kind, Range steps, std::span<float> values) override;
  void read_signal(SourceKind kind, Range steps, Range columns, std::span<float> values) override;
  /// Empty after finish_loading, since the path may then come to name another file.
  [[nodiscard]] std::optional<FileRegion> locate(InputField field) override;

  /// Call once the fields are loaded. Throws an Error if what was read through locate() may have
  /// changed. Unless a large signal is still to be read, writers may then have the files.
  void finish_loading();
  /// Text that is equal in two processes only if they read the very same files.
  [[nodiscard]] std::string file_stamps() const;

  /// Of the values checked so far, for a field that cannot be negative.
  [[nodiscard]] Extremes extremes(InputField field) const;

 private:
  class Reader;
  std::string path_;
  std::string label_;
  WatchedFiles files_;
  std::unique_ptr<Reader> reader_;
  bool loaded_ = false;
  mutable std::mutex extremes_mutex_;
  std::array<Extremes, input_field_count> extremes_;
};

}  // namespace sonotile::core

#pragma once

#include <memory>
#include <string>

#include "io/output_header.hpp"
#include "io/permissions.hpp"
#include "models/common/problem.hpp"
#include "models/common/recording.hpp"
#include "models/common/streams.hpp"

namespace sonotile::core {

/// Throws the Error that OutputFile would if it could not be created, or could not hold `bytes`.
void require_room_for_output(const std::string& path, double bytes, int deflate_level);

/// A k-Wave output file. Nothing appears at its path before commit(), and nothing is left behind
/// without it. Any thread may write to it; calls take turns. Failures throw an Error.
class OutputFile final : public ResultSink {
 public:
  /// Creates every dataset. At deflate level 0 it also claims their disk space, so a job that
  /// cannot fit fails here. `problem.steps` is the number of steps that will be run.
  OutputFile(const std::string& path, const Problem& problem, const Recording& recording,
             int deflate_level, const std::optional<Permissions>& permissions = std::nullopt);
  ~OutputFile() override;

  void write_at_sensors(Result result, Index first, std::span<const float> values) override;
  void write_field(Result result, Range rows, std::span<const float> values) override;
  [[nodiscard]] std::optional<FileRegion> locate(Result result) override;
  void mark_written(Result result) override;

  /// Reads back what write_at_sensors was given.
  void read_at_sensors(Result result, Index first, std::span<float> values);
  /// Where the file is until commit().
  [[nodiscard]] std::string pending_path() const;

  /// Adds the header, flushes the file and gives it its name. Every result must be complete.
  void commit(const RunRecord& record);

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace sonotile::core

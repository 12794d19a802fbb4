#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/field_io.hpp"
#include "models/common/problem.hpp"
#include "models/common/recording.hpp"

namespace sonotile::core {

/// The bulk of a problem, read in pieces. Values are checked as they are read.
class ProblemData {
 public:
  virtual ~ProblemData() = default;

  /// Fills `values` with whole rows of a field that is not uniform.
  virtual void read_field(InputField field, Range rows, std::span<float> values) = 0;
  /// Fills `values` with Source::columns() values for each step. `steps` lies within the signal.
  virtual void read_signal(SourceKind kind, Range steps, std::span<float> values) = 0;
  /// The same for some of the columns: `columns.size()` values for each step.
  virtual void read_signal(SourceKind kind, Range steps, Range columns,
                           std::span<float> values) = 0;

  /// The values at some positions of a field that is not uniform. By default it reads the rows that
  /// have any.
  [[nodiscard]] virtual std::vector<float> pick(InputField field, const Grid& grid,
                                                const std::vector<Index>& positions);

  /// Empty unless the field is in memory. For a CPU back end, that must be the host's.
  [[nodiscard]] virtual std::optional<ResidentField> resident(InputField /*field*/) {
    return std::nullopt;
  }
  /// Empty unless the field can be read straight from its file.
  [[nodiscard]] virtual std::optional<FileRegion> locate(InputField /*field*/) {
    return std::nullopt;
  }
};

/// At some positions of a field, which may be uniform.
[[nodiscard]] std::vector<float> values_at(const Problem& problem, ProblemData& data,
                                           InputField field, const std::vector<Index>& positions);

/// One of a problem's fields, for the engine. It refers to `data`.
[[nodiscard]] FieldSource source_of(const Problem& problem, ProblemData& data, InputField field);

/// Takes the results, in pieces.
class ResultSink {
 public:
  virtual ~ResultSink() = default;

  /// Whole rows of a result at the sensors, or a part of one, from place `first` on. Places count
  /// row after row. A series has a row for each sampled step, and a summary has one.
  virtual void write_at_sensors(Result result, Index first, std::span<const float> values) = 0;
  /// Whole rows of a whole-grid result.
  virtual void write_field(Result result, Range rows, std::span<const float> values) = 0;

  /// Whether a run of one rank may give write_field its rows where they lie, even on a GPU.
  [[nodiscard]] virtual bool reads_backend_memory() const { return false; }

  /// Empty unless the whole-grid result can be written straight into its file, by any process.
  [[nodiscard]] virtual std::optional<FileRegion> locate(Result /*result*/) { return std::nullopt; }
  /// Says that all of a result has been written that way, and that other hosts have flushed it.
  virtual void mark_written(Result /*result*/) {}
};

/// Where a whole-grid result goes, for the engine. Empty on the ranks that have no sink.
[[nodiscard]] std::optional<FieldSink> sink_of(ResultSink* sink, Result result);

}  // namespace sonotile::core

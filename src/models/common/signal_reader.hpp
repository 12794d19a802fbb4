#pragma once

#include <span>
#include <vector>

#include "models/common/streams.hpp"

namespace sonotile::core {

/// Some columns of a source's signal. It reads several steps at a time however few are asked for,
/// since a file that is chunked by column costs the same for each read.
class SignalReader {
 public:
  /// Nothing is read from step `end` on.
  SignalReader(ProblemData& data, SourceKind kind, Range columns, Index steps_per_read, Index end)
      : data_(&data), kind_(kind), columns_(columns), steps_per_read_(steps_per_read), end_(end) {}

  [[nodiscard]] SourceKind kind() const { return kind_; }
  [[nodiscard]] Range columns() const { return columns_; }
  /// A row for each of the steps that precedes the end. There are at most `steps_per_read`.
  [[nodiscard]] std::span<const float> rows(Range steps);

 private:
  ProblemData* data_;
  SourceKind kind_;
  Range columns_;
  Index steps_per_read_;
  Index end_;
  Range held_;
  std::vector<float> values_;
};

}  // namespace sonotile::core

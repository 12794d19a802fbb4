#pragma once

#include <span>

#include "model/problem.hpp"
#include "model/recording.hpp"

namespace sonotile {

/// The bulk of a problem, read in pieces. Values are checked as they are read.
class ProblemData {
 public:
  virtual ~ProblemData() = default;

  /// Fills `values` with whole rows of a field that is not uniform.
  virtual void read_field(InputField field, Range rows, std::span<float> values) = 0;
  /// Fills `values` with Source::columns() values for each step. `steps` lies within the signal.
  virtual void read_signal(SourceKind kind, Range steps, std::span<float> values) = 0;
};

/// Takes the results, in pieces.
class ResultSink {
 public:
  virtual ~ResultSink() = default;

  /// A value for every sensor for each of `samples`, which count from the first sampled step.
  virtual void write_series(Result result, Range samples, std::span<const float> values) = 0;
  /// A value for every sensor.
  virtual void write_summary(Result result, std::span<const float> values) = 0;
  /// Whole rows of a whole-grid result.
  virtual void write_field(Result result, Range rows, std::span<const float> values) = 0;
};

}  // namespace sonotile

#pragma once

#include <functional>
#include <span>

#include "model/streams.hpp"

namespace sonotile {

/// Whole rows of one of a problem's large arrays.
struct BulkPiece {
  /// An InputField, or input_field_count plus a SourceKind. Checkpoints depend on these numbers.
  int array = 0;
  Index first_row = 0;
  Index row_length = 0;
  std::span<const float> values;
};

/// Reads one of `shares` shares of every field, and of every signal as far as the run uses it.
void read_bulk(const Problem& problem, ProblemData& data, int share, int shares,
               const std::function<void(const BulkPiece&)>& visit);

}  // namespace sonotile

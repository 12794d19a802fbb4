#pragma once

#include <ferry/communicator.hpp>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "models/common/streams.hpp"

namespace sonotile::core {

/// Large arrays are read in pieces of about so many values.
inline constexpr Index values_per_read = Index{1} << 20;

/// Whole rows of one of a problem's large arrays.
struct BulkPiece {
  std::variant<InputField, SourceKind> array;
  Index first_row = 0;
  Index row_length = 0;
  std::span<const float> values;
};

/// Reads one of `shares` shares of every field, and of every signal as far as the run uses it.
void read_bulk(const Problem& problem, ProblemData& data, int share, int shares,
               const std::function<void(const BulkPiece&)>& visit);

/// Whole rows of a field, which may be uniform.
[[nodiscard]] std::vector<float> read_rows(const Problem& problem, ProblemData& data,
                                           InputField field, Range rows);

/// Whether one of `shares` shares of a field is 0 throughout. It stops at the first other value.
[[nodiscard]] bool is_all_zero(const Problem& problem, ProblemData& data, InputField field,
                               int share, int shares);

/// Collective. Makes a medium lossless if `alpha_coeff` is 0 everywhere, and linear if `BonA` is.
void drop_absent_terms(Problem& problem, ProblemData& data, const ferry::Communicator& ranks);

}  // namespace sonotile::core

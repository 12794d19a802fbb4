#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/extremes.hpp"
#include "models/common/problem.hpp"

namespace sonotile::core {

/// What a real value must be. Each bound implies finite.
enum class Bound : std::uint8_t { finite, not_negative, positive };

/// As in "positive and finite".
[[nodiscard]] std::string_view describe(Bound bound);
/// The position of the first value that breaks the bound.
[[nodiscard]] std::optional<std::size_t> find_violation(std::span<const float> values, Bound bound);

struct FieldRule {
  const char* dataset;
  Bound bound;
};
[[nodiscard]] FieldRule rule_of(InputField field);

/// These throw an Error that names the first bad value and its place, counted from 1.
/// check_field also gives the extremes, of a field that cannot be negative.
Extremes check_field(InputField field, const Grid& grid, Range rows, std::span<const float> values);
Extremes check_field(FieldRule rule, const Grid& grid, Range rows, std::span<const float> values);
void check_signal(std::string_view dataset, Range columns, Index first_step,
                  std::span<const float> values);
void check_list(std::string_view dataset, Bound bound, Index first, std::span<const float> values);

}  // namespace sonotile::core

#include "models/common/value_rules.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/error.hpp"

namespace sonotile::core {
namespace {

constexpr std::array<FieldRule, input_field_count> field_rules{{
    {"c0", Bound::positive},
    {"rho0", Bound::positive},
    {"rho0_sgx", Bound::positive},
    {"rho0_sgy", Bound::positive},
    {"rho0_sgz", Bound::positive},
    {"BonA", Bound::finite},
    {"alpha_coeff", Bound::not_negative},
    {"p0_source_input", Bound::finite},
    {"lambda", Bound::finite},
    {"mu", Bound::not_negative},
    {"mu_sgxy", Bound::not_negative},
    {"mu_sgxz", Bound::not_negative},
    {"mu_sgyz", Bound::not_negative},
    {"chi", Bound::finite},
    {"eta", Bound::not_negative},
    {"eta_sgxy", Bound::not_negative},
    {"eta_sgxz", Bound::not_negative},
    {"eta_sgyz", Bound::not_negative},
}};

constexpr float largest = std::numeric_limits<float>::max();

float lowest_allowed(Bound bound) {
  if (bound == Bound::positive) return std::numeric_limits<float>::min();
  return bound == Bound::not_negative ? 0 : -largest;
}

/// Floats that are not negative order as their bits do, and that loop vectorises. Empty if any
/// value has its sign set or is not finite.
std::optional<Extremes> unsigned_extremes(std::span<const float> values) {
  auto lowest = std::bit_cast<std::int32_t>(largest);
  std::int32_t highest = 0;
  for (const float value : values) {
    lowest = std::min(lowest, std::bit_cast<std::int32_t>(value));
    highest = std::max(highest, std::bit_cast<std::int32_t>(value));
  }
  if (lowest < 0 || highest > std::bit_cast<std::int32_t>(largest)) return std::nullopt;
  return Extremes{std::bit_cast<float>(lowest), std::bit_cast<float>(highest)};
}

}  // namespace

std::string_view describe(Bound bound) {
  if (bound == Bound::positive) return "positive and finite";
  return bound == Bound::not_negative ? "finite and not negative" : "finite";
}

std::optional<std::size_t> find_violation(std::span<const float> values, Bound bound) {
  const float lowest = lowest_allowed(bound);
  // No branch and no early exit, so that the loop vectorises. NaN fails both comparisons.
  const auto allowed = [lowest](float value) {
    return static_cast<unsigned>(value >= lowest) & static_cast<unsigned>(value <= largest);
  };
  unsigned all_allowed = 1;
  for (const float value : values) all_allowed &= allowed(value);
  if (all_allowed != 0) return std::nullopt;
  return static_cast<std::size_t>(std::ranges::find(values, 0U, allowed) - values.begin());
}

FieldRule rule_of(InputField field) { return field_rules.at(static_cast<std::size_t>(field)); }

Extremes check_field(InputField field, const Grid& grid, Range rows,
                     std::span<const float> values) {
  return check_field(rule_of(field), grid, rows, values);
}

Extremes check_field(FieldRule rule, const Grid& grid, Range rows, std::span<const float> values) {
  if (rule.bound != Bound::finite) {
    const std::optional<Extremes> found = unsigned_extremes(values);
    if (found && found->lowest >= lowest_allowed(rule.bound)) return *found;
  }
  const auto bad = find_violation(values, rule.bound);
  // Only a negative zero brings a valid field with a bound here.
  if (!bad) return rule.bound == Bound::finite ? Extremes{} : Extremes{0, std::ranges::max(values)};
  const auto offset = static_cast<Index>(*bad);
  const Index row = rows.begin + offset / grid.axes[0].points;
  const std::string z =
      grid.dimensions() == 3 ? formatted(", z = {}", row / grid.axes[1].points + 1) : "";
  throw Error("{} is {} at x = {}, y = {}{} (counted from 1); it must be {}", rule.dataset,
              values[*bad], offset % grid.axes[0].points + 1, row % grid.axes[1].points + 1, z,
              describe(rule.bound));
}

void check_signal(std::string_view dataset, Range columns, Index first_step,
                  std::span<const float> values) {
  const auto bad = find_violation(values, Bound::finite);
  if (!bad) return;
  const auto offset = static_cast<Index>(*bad);
  const std::string point =
      columns.end > 1 ? formatted(", point {}", columns.begin + offset % columns.size() + 1) : "";
  throw Error("{} is {} at step {}{} (counted from 1); it must be finite", dataset, values[*bad],
              first_step + offset / columns.size() + 1, point);
}

void check_list(std::string_view dataset, Bound bound, Index first, std::span<const float> values) {
  if (const auto bad = find_violation(values, bound)) {
    throw Error("{} is {} at entry {}; it must be {}", dataset, values[*bad],
                first + static_cast<Index>(*bad) + 1, describe(bound));
  }
}

}  // namespace sonotile::core

#pragma once

#include <ferry/context.hpp>
#include <mutex>
#include <sonotile/field.hpp>
#include <span>

#include "engine/backend.hpp"
#include "models/common/value_rules.hpp"

namespace sonotile {

struct Field::State {
  std::vector<Index> shape;
  /// Empty on the host.
  std::optional<ferry::Context> context;
  std::shared_ptr<float> values;

  // Found when they are first needed. If a value is not finite, it is taken as the lowest.
  mutable std::once_flag surveyed;
  mutable core::Extremes extremes;
  mutable Index lowest_position = 0;
};

namespace api {

/// A field of zeros on the host, or of any values on a GPU, which its maker fills.
[[nodiscard]] Field blank_field(std::vector<Index> shape,
                                const std::optional<ferry::Context>& context = std::nullopt);
[[nodiscard]] inline std::span<float> values_to_fill(const Field& blank) {
  return {blank.state().values.get(), static_cast<std::size_t>(blank.size())};
}
/// This field if it is on a GPU, and otherwise a copy on this one.
[[nodiscard]] Field on_gpu(const Field& field, const ferry::Context& context);

/// Gives the field's extremes, or refuses the argument `name` with the place of a bad value.
core::Extremes require(core::Bound bound, std::string_view name, const Field& field);

[[nodiscard]] std::vector<float> values_at(const Field& field, const std::vector<Index>& positions);
/// Lends `work` a back end for so many values, which lie on this GPU or else on the host.
void with_backend(std::optional<int> gpu, Index values,
                  const std::function<void(core::Backend&)>& work);
/// Runs a model's ItemWork on so many values, which lie on this GPU or else on the host.
void apply_on(std::optional<int> gpu, Index values, const core::Call& items);
/// Copies `count` of the field's values to the host.
[[nodiscard]] std::vector<float> values_from(const Field& field, const float* first, Index count);

}  // namespace api
}  // namespace sonotile

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sonotile/export.h"

namespace sonotile {

using Index = std::int64_t;

enum class NumberType : std::uint8_t { u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64 };

/// Where the caller's array lies. It has at most three dimensions.
struct ArrayView {
  const void* data = nullptr;
  NumberType type = NumberType::f32;
  std::vector<Index> shape;
  /// In values, not bytes. Empty means C order, with the last index fastest.
  std::vector<Index> strides;
  /// The GPU that holds the data. Empty for the host.
  std::optional<int> gpu;
};

/// One number, or an array that the library owns. Its values are float32, lie with the first index
/// fastest, and never change. Copies share them.
class SONOTILE_API Field {
 public:
  Field(double value = 0);  // NOLINT(google-explicit-constructor): a number is a uniform field.
  /// Copies the array, and leaves the copy on the same device. For a GPU's array, it first waits
  /// for all work on that GPU.
  explicit Field(const ArrayView& array);
  /// Copies a list.
  explicit Field(const std::vector<float>& values);

  /// Empty for one number.
  [[nodiscard]] const std::vector<Index>& shape() const;
  [[nodiscard]] Index size() const;
  /// The GPU that holds the values. Empty for the host.
  [[nodiscard]] std::optional<int> gpu() const;
  [[nodiscard]] const float* data() const;
  /// This field if it is on the host, and otherwise a copy there.
  [[nodiscard]] Field on_host() const;

  struct State;
  /// For the library's own use.
  explicit Field(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace sonotile

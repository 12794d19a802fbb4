#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "ferry/fabric.hpp"

namespace ferry {

// Every rank gets the same bits from a reduction, and the same in each run with as many ranks. If
// any value is NaN, so is the result, for a minimum and a maximum too.

enum class Operation { sum, minimum, maximum };
enum class NumberType { float32, float64, int32, int64 };

template <typename T>
constexpr NumberType number_type() {
  static_assert(std::is_signed_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "ferry reduces floats and signed integers of 4 or 8 bytes");
  if (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? NumberType::float32 : NumberType::float64;
  return sizeof(T) == 4 ? NumberType::int32 : NumberType::int64;
}

/// Collective. Replaces each of `count` values in host memory with its reduction over the ranks.
void all_reduce(const Communicator& ranks, void* values, std::size_t count, NumberType type,
                Operation operation);

template <typename T>
[[nodiscard]] T all_reduce(const Communicator& ranks, T value, Operation operation) {
  all_reduce(ranks, &value, 1, number_type<T>(), operation);
  return value;
}

/// One endpoint's part in a reduction. `output` may be `input`.
struct ReductionPlan {
  /// Null for a host endpoint. The reduction keeps the stream's handle, not this object.
  const Stream* stream = nullptr;
  const void* input = nullptr;
  void* output = nullptr;
};

/// A reduction of values in the endpoints' memory, in stream order, planned once and run many
/// times. It is meant for norms and other short arrays: it keeps up to 16 copies of the values.
class Reduction {
 public:
  /// Collective. `plans` has one for each of this rank's endpoints.
  Reduction(const Fabric& fabric, const std::vector<ReductionPlan>& plans, std::size_t count,
            NumberType type, Operation operation);
  Reduction(Reduction&&) noexcept;
  Reduction& operator=(Reduction&&) noexcept;
  ~Reduction();

  /// Follows the work that is in the streams now, and later work sees the output. The host waits
  /// as in `Exchange::finish`, and a CUDA graph can capture it where it can capture an exchange.
  void run();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ferry

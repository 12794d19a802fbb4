#pragma once

#include <vector>

#include "solver/backend.hpp"

namespace sonotile::core {

/// Allocates the arrays that a shot changes, and can give each its starting value again.
class ShotArrays {
 public:
  /// `T` consists of 32-bit words, each of which starts with the bits of `start`.
  template <typename T>
  [[nodiscard]] T* add(Backend& backend, Index count, float start = 0) {
    static_assert(sizeof(T) % sizeof(float) == 0);
    T* values = backend.allocate<T>(count);
    if (count == 0) return values;
    const Array& array = arrays_.emplace_back(Array{
        reinterpret_cast<float*>(values), count * Index{sizeof(T)} / Index{sizeof(float)}, start});
    if (start != 0) backend.fill(array.words, array.count, start);
    return values;
  }

  void reset(Backend& backend) const {
    for (const Array& array : arrays_) backend.fill(array.words, array.count, array.start);
  }

 private:
  struct Array {
    float* words;
    Index count;
    float start;
  };
  std::vector<Array> arrays_;
};

}  // namespace sonotile::core
